#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace wavecast::cli {

using Json = nlohmann::ordered_json;

// The text is ASCII, so that no name in it can command a terminal.
inline void print_json(const Json& json) {
  fmt::print("{}\n", json.dump(2, ' ', true, Json::error_handler_t::replace));
}

}  // namespace wavecast::cli
