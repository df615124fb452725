// Finds the objects in a file of JSON, however people have saved it: one to a line, spread over
// several, or in arrays; with blank lines, comment lines, any line ending, a byte order mark, or in
// UTF-16.
#pragma once

#include <functional>
#include <string_view>

namespace wavecast::runtime {

constexpr int kMaxJsonDepth = 8;

// Calls use(line, text) for each top-level object. The text is not parsed: only its brackets and
// quotes have been matched.
void for_each_json_object(std::string_view file,
                          const std::function<void(size_t line, std::string_view text)>& use);

}  // namespace wavecast::runtime
