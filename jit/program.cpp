#include "jit/program.h"

#include <fmt/compile.h>

#include <algorithm>
#include <map>

#include "base/fields.h"
#include "base/fork.h"

namespace wavecast::jit {
namespace {

std::string text_of(const Program& program, const Target& target) {
  if (program.is_an_op()) {
    return fmt::format(FMT_COMPILE("#define WAVECAST_WARP_SIZE {}\n{}"), target.warp_size,
                       program.body);
  }
  return fmt::format(
      FMT_COMPILE("#define WAVECAST_WARP_SIZE {}\n#include \"wavecast/target/{}\"\n{}"),
      target.warp_size, target.header(), program.body);
}

}  // namespace

size_t Program::size() const {
  size_t total = label.size() + body.size();
  for (const auto& [name, text] : headers) total += text.size();
  for (const std::string& option : options) total += option.size();
  return total;
}

// An #include under an #if counts too. That can only add a header to the key, never miss one.
template <class Use>
void HeaderSet::for_each_include(std::string_view text, Use use) const {
  constexpr std::string_view kInclude = "#include \"";
  const auto name_of = [](const IndexedHeader& indexed) { return indexed.header.name; };
  for (size_t at = 0; (at = text.find(kInclude, at)) != std::string_view::npos;) {
    at += kInclude.size();
    const std::string_view name = text.substr(at, text.find('"', at) - at);
    const auto found = std::ranges::lower_bound(headers_, name, {}, name_of);
    if (found != headers_.end() && found->header.name == name) use(*found);
  }
}

HeaderSet::HeaderSet(std::span<const Header> headers) {
  std::map<std::string_view, Digest> own_digests;
  for (const Header& header : headers) {
    headers_.push_back({.header = header});
    own_digests[header.name] = Digest::of(header.text);
  }
  std::ranges::sort(headers_, {}, [](const IndexedHeader& indexed) { return indexed.header.name; });
  for (IndexedHeader& indexed : headers_) {
    for_each_include(indexed.header.text,
                     [&](const IndexedHeader& other) { indexed.includes.push_back(&other); });
  }
  for (IndexedHeader& indexed : headers_) {
    std::vector<Header> all;
    add_with_includes(indexed, all);
    std::string bytes;
    for (const Header& header : all) bytes += own_digests[header.name].view();
    indexed.digest = Digest::of(bytes);
  }
}

const HeaderSet& HeaderSet::embedded() { return never_destroyed<HeaderSet>(embedded_headers()); }

void HeaderSet::add_with_includes(const IndexedHeader& indexed, std::vector<Header>& found) {
  const auto is_same = [&](const Header& other) {
    return other.name.data() == indexed.header.name.data();
  };
  if (std::ranges::any_of(found, is_same)) return;
  found.push_back(indexed.header);
  for (const IndexedHeader* other : indexed.includes) add_with_includes(*other, found);
}

void HeaderSet::collect(std::string_view text, std::vector<Header>& found) const {
  for_each_include(text, [&](const IndexedHeader& indexed) { add_with_includes(indexed, found); });
}

void HeaderSet::fingerprint(std::string_view text, std::string& bytes) const {
  for_each_include(text, [&](const IndexedHeader& indexed) { bytes += indexed.digest.view(); });
}

Source::Source(const Program& program, const Target& target) : text(text_of(program, target)) {
  HeaderSet::embedded().collect(text, headers);
  for (const auto& [name, header] : program.headers) {
    headers.push_back({.name = name, .text = header});
    HeaderSet::embedded().collect(header, headers);
  }
}

Digest source_digest(const Program& program, const Target& target, const HeaderSet& headers) {
  std::string bytes;
  bytes.reserve(256);
  const auto add = [&](std::string_view name, std::string_view text) {
    append_field(bytes, name);
    bytes += Digest::of(text).view();
    headers.fingerprint(text, bytes);
  };
  add("", text_of(program, target));
  for (const auto& [name, text] : program.headers) add(name, text);
  return Digest::of(bytes);
}

}  // namespace wavecast::jit
