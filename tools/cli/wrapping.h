#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace wavecast::cli {

// The label and then the text, broken at spaces into lines that fit a terminal. Later lines are
// indented by the label's width.
inline std::string wrap_after(std::string label, std::string_view text) {
  constexpr size_t kColumns = 98;
  const size_t indent = label.size();
  std::string lines;
  std::string line = std::move(label);
  for (const std::string& word : split(text, " ")) {
    if (line.size() > indent && line.size() + 1 + word.size() > kColumns) {
      lines += line + '\n';
      line.assign(indent, ' ');
    }
    line += line.size() > indent ? ' ' + word : word;
  }
  return lines + line + '\n';
}

}  // namespace wavecast::cli
