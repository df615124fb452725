#include "jit/program.h"

#include <fmt/compile.h>

#include <algorithm>
#include <map>

#include "cache/fields.h"
#include "cache/fork.h"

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
  const auto name_of = [](const Known& known) { return known.header.name; };
  for (size_t at = 0; (at = text.find(kInclude, at)) != std::string_view::npos;) {
    at += kInclude.size();
    const std::string_view name = text.substr(at, text.find('"', at) - at);
    const auto found = std::ranges::lower_bound(known_, name, {}, name_of);
    if (found != known_.end() && found->header.name == name) use(*found);
  }
}

HeaderSet::HeaderSet(std::span<const Header> headers) {
  std::map<std::string_view, cache::Digest> own_digests;
  for (const Header& header : headers) {
    known_.push_back({.header = header});
    own_digests[header.name] = cache::Digest::of(header.text);
  }
  std::ranges::sort(known_, {}, [](const Known& known) { return known.header.name; });
  for (Known& known : known_) {
    for_each_include(known.header.text,
                     [&](const Known& other) { known.includes.push_back(&other); });
  }
  for (Known& known : known_) {
    std::vector<Header> all;
    add_with_includes(known, all);
    std::string bytes;
    for (const Header& header : all) bytes += own_digests[header.name].view();
    known.digest = cache::Digest::of(bytes);
  }
}

const HeaderSet& HeaderSet::embedded() { return cache::immortal<HeaderSet>(embedded_headers()); }

void HeaderSet::add_with_includes(const Known& known, std::vector<Header>& found) {
  const auto is_same = [&](const Header& other) {
    return other.name.data() == known.header.name.data();
  };
  if (std::ranges::any_of(found, is_same)) return;
  found.push_back(known.header);
  for (const Known* other : known.includes) add_with_includes(*other, found);
}

void HeaderSet::collect(std::string_view text, std::vector<Header>& found) const {
  for_each_include(text, [&](const Known& known) { add_with_includes(known, found); });
}

void HeaderSet::fingerprint(std::string_view text, std::string& bytes) const {
  for_each_include(text, [&](const Known& known) { bytes += known.digest.view(); });
}

Source::Source(const Program& program, const Target& target) : text(text_of(program, target)) {
  HeaderSet::embedded().collect(text, headers);
  for (const auto& [name, header] : program.headers) {
    headers.push_back({.name = name, .text = header});
    HeaderSet::embedded().collect(header, headers);
  }
}

cache::Digest source_digest(const Program& program, const Target& target,
                            const HeaderSet& headers) {
  std::string bytes;
  bytes.reserve(256);
  const auto add = [&](std::string_view name, std::string_view text) {
    cache::append_field(bytes, name);
    bytes += cache::Digest::of(text).view();
    headers.fingerprint(text, bytes);
  };
  add("", text_of(program, target));
  for (const auto& [name, text] : program.headers) add(name, text);
  return cache::Digest::of(bytes);
}

}  // namespace wavecast::jit
