#include "jit/user/name_scanner.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace wavecast::jit {
namespace {

struct SourceToken {
  std::string_view text;
  bool is_in_directive = false;
};

// A literal ends with its line at the latest, so a stray quote hides no more than that line.
size_t literal_length(std::string_view text) {
  size_t at = 1;
  while (at < text.size() && text[at] != text[0] && text[at] != '\n') {
    at += text[at] == '\\' ? 2 : 1;
  }
  return text.substr(std::min(at, text.size())).starts_with(text[0]) ? at + 1 : at;
}

// The length of the token, comment or blank that `text` starts with.
size_t piece_length(std::string_view text) {
  if (text.starts_with("//")) return text.find('\n');
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size()) + 2;
  if (text.starts_with("::") || text.starts_with("\\\n")) return 2;
  if (text[0] == '"' || text[0] == '\'') return literal_length(text);
  if (text[0] >= '0' && text[0] <= '9') return text.find_first_not_of("0123456789abcdefABCDEFxX'.");
  return std::max<size_t>(identifier_length(text), 1);
}

std::vector<SourceToken> source_tokens(std::string_view text) {
  std::vector<SourceToken> tokens;
  bool is_in_directive = false;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, piece_length(text));
    text.remove_prefix(piece.size());
    if (piece == "#" || piece == "\n") is_in_directive = piece == "#";
    const bool is_blank = trim(piece).empty() || piece == "\\\n";
    if (!is_blank && !piece.starts_with("//") && !piece.starts_with("/*")) {
      tokens.push_back({piece, is_in_directive});
    }
  }
  return tokens;
}

Mention::Role role_between(const SourceToken& before, const SourceToken& name,
                           std::string_view after, int depth) {
  if (name.is_in_directive) {
    return before.text == "define" ? Mention::Role::definition : Mention::Role::use;
  }
  // Outside all brackets, a name that follows another word is being declared.
  if (depth > 0 || before.is_in_directive || identifier_length(before.text) == 0) {
    return Mention::Role::use;
  }
  if (after == "(") return Mention::Role::function;
  return after == "=" || after == ";" || after == "[" || after == "{" ? Mention::Role::definition
                                                                      : Mention::Role::use;
}

}  // namespace

void scan_names(std::string_view text, const std::function<void(const Mention&)>& visit) {
  const std::vector<SourceToken> tokens = source_tokens(text);
  // An index before the start wraps around, and so is out of range too.
  const auto token = [&](size_t at) { return at < tokens.size() ? tokens[at] : SourceToken{}; };
  int depth = 0;
  for (size_t at = 0; at < tokens.size(); ++at) {
    const std::string_view word = tokens[at].text;
    if (!tokens[at].is_in_directive && (word == "{" || word == "(")) ++depth;
    if (!tokens[at].is_in_directive && (word == "}" || word == ")")) --depth;
    if (identifier_length(word) == 0) continue;
    visit({.name = word,
           .scope = token(at - 1).text == "::" ? token(at - 2).text : "",
           .role = role_between(token(at - 1), tokens[at], token(at + 1).text, depth),
           .result_type = token(at - 1).text});
  }
}

}  // namespace wavecast::jit
