// Inside the library a failure is a wavecast::Error. The C API turns it into a status.
#pragma once

#include <fmt/format.h>

#include <string_view>
#include <utility>

#include "wavecast/wavecast.hpp"

namespace wavecast {

template <class... Args>
[[noreturn]] void fail(wavecast_status status, fmt::format_string<Args...> message,
                       Args&&... args) {
  throw Error(status, fmt::format(message, std::forward<Args>(args)...));
}

// For a mistake in what the caller passed.
template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> message, Args&&... args) {
  fail(WAVECAST_INVALID_ARGUMENT, message, std::forward<Args>(args)...);
}

// Runs `body`, and prefixes "`context`: " to the message of any INVALID_ARGUMENT error from it.
template <class Body>
auto in_context(std::string_view context, Body body) {
  try {
    return body();
  } catch (const Error& error) {
    if (error.status() != WAVECAST_INVALID_ARGUMENT) throw;
    reject("{}: {}", context, error.what());
  }
}

}  // namespace wavecast
