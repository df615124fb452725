#include "jit/program.h"

#include <algorithm>

#include "cache/fields.h"
#include "jit/error.h"

namespace wavecast::jit {
namespace {

// An #include under an #if counts too. That can only add a header to the key, never miss one.
void collect_headers(std::string_view text, std::vector<Header>& found) {
  constexpr std::string_view kInclude = "#include \"";
  std::vector<std::string_view> pending{text};
  while (!pending.empty()) {
    text = pending.back();
    pending.pop_back();
    for (size_t at = 0; (at = text.find(kInclude, at)) != std::string_view::npos;) {
      at += kInclude.size();
      const std::string_view name = text.substr(at, text.find('"', at) - at);
      const auto header = std::ranges::find(embedded_headers(), name, &Header::name);
      if (header != embedded_headers().end() &&
          std::ranges::find(found, name, &Header::name) == found.end()) {
        found.push_back(*header);
        pending.push_back(header->text);
      }
    }
  }
}

}  // namespace

Source::Source(const Program& program, const Target& target)
    : text(fmt::format("#define WAVECAST_WARP_SIZE {}\n#include \"wavecast/target/{}\"\n{}",
                       target.warp_size, target.header(), program.body)) {
  collect_headers(text, headers);
  for (const auto& [name, header] : program.headers) {
    headers.push_back({.name = name, .text = header});
    collect_headers(header, headers);
  }
}

cache::Digest Source::digest() const {
  cache::Fields fields{text};
  for (const Header& header : headers) {
    fields.emplace_back(header.name);
    fields.emplace_back(cache::Digest::of(header.text).view());
  }
  return cache::Digest::of(cache::join_fields(fields));
}

}  // namespace wavecast::jit
