#include "runtime/manifest/json_lines.h"

#include <string>

#include "base/error.h"

namespace wavecast::runtime {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Converts UTF-16 JSON to ASCII. Other characters occur only in strings and comments, so each code
// unit can be written as a \u escape, and surrogate pairs need no decoding.
std::string from_utf16(std::string_view bytes) {
  const size_t low = bytes[0] == '\xFE' || bytes[0] == '\0' ? 1 : 0;
  std::string text;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const unsigned unit = static_cast<unsigned char>(bytes[at + low]) +
                          256U * static_cast<unsigned char>(bytes[at + 1 - low]);
    if (unit == 0xFEFF) continue;
    text += unit < 128 ? std::string(1, static_cast<char>(unit)) : fmt::format("\\u{:04x}", unit);
  }
  return text;
}

class JsonObjectScanner {
 public:
  explicit JsonObjectScanner(std::string_view text) : rest_(text) {}

  void run(const std::function<void(size_t, std::string_view)>& use) {
    size_t array_line = 0;
    while (!rest_.empty()) {
      if (rest_.starts_with('{')) {
        const size_t line = line_;
        use(line, take_object());
      } else if (rest_.starts_with('#') || rest_.starts_with("//")) {
        rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
      } else if (rest_.starts_with(kByteOrderMark)) {
        // Concatenated files have a byte order mark each.
        rest_.remove_prefix(kByteOrderMark.size());
      } else if (const char c = take(); c == (array_line == 0 ? '[' : ']')) {
        array_line = c == '[' ? line_ : 0;
      } else if (std::string_view(" \t\r\n,").find(c) == std::string_view::npos) {
        reject(
            R"(line {}: expected an object, such as {{"op": "cast", "from": "f32", "to": "f16"}})",
            line_);
      }
    }
    if (array_line != 0) reject("line {}: the array is not closed", array_line);
  }

 private:
  char take() {
    const char c = rest_.front();
    rest_.remove_prefix(1);
    if (c == '\n' || (c == '\r' && !rest_.starts_with('\n'))) ++line_;
    return c;
  }

  void skip_string() {
    for (const size_t line = line_; !rest_.starts_with('"');) {
      if (rest_.starts_with('\\')) take();
      if (!rest_.empty()) take();
      if (rest_.empty() || line_ != line) reject("line {}: a string is not closed", line);
    }
    take();
  }

  std::string_view take_object() {
    const std::string_view start = rest_;
    const size_t line = line_;
    for (int depth = 0; !rest_.empty();) {
      const char c = take();
      if (c == '"') skip_string();
      if ((c == '{' || c == '[') && ++depth > kMaxJsonDepth) {
        reject("line {}: it is nested more than {} deep, or not closed", line, kMaxJsonDepth);
      }
      if ((c == '}' || c == ']') && --depth == 0) {
        return start.substr(0, start.size() - rest_.size());
      }
    }
    reject("line {}: the object is not closed", line);
  }

  std::string_view rest_;
  size_t line_ = 1;
};

}  // namespace

void for_each_json_object(std::string_view file,
                          const std::function<void(size_t, std::string_view)>& use) {
  // JSON starts with an ASCII character, so UTF-16 has a zero in its first four bytes.
  const bool is_utf16 = file.find('\0') < 4;
  const std::string converted = is_utf16 ? from_utf16(file) : "";
  JsonObjectScanner(is_utf16 ? converted : file).run(use);
}

}  // namespace wavecast::runtime
