#include "tools/worker/preambles.h"

#include <algorithm>

namespace wavecast::worker {

std::string_view preamble_of(std::string_view source) {
  size_t end = 0;
  while (source.substr(end).starts_with('#') && source.find('\n', end) != std::string_view::npos) {
    end = source.find('\n', end) + 1;
  }
  return source.substr(0, end);
}

const std::string& Preambles::find(const jit::Request& request,
                                   std::string (*precompile)(jit::Request)) {
  // Each takes about a megabyte.
  constexpr size_t kMost = 64;
  jit::Request head = request;
  head.source = preamble_of(request.source);
  const cache::Digest key = cache::Digest::of(cache::join_fields(head.to_fields()));
  if (known_.size() == kMost && !known_.contains(key)) {
    known_.erase(std::ranges::min_element(known_, {}, [](auto& each) { return each.second.uses; }));
  }
  Known& known = known_[key];
  if (++known.uses == 2) known.precompiled = precompile(head);
  return known.precompiled;
}

}  // namespace wavecast::worker
