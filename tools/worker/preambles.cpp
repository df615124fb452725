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

const std::string& Preambles::find(const jit::WorkerRequest& request,
                                   std::string (*precompile)(jit::WorkerRequest)) {
  // A precompiled preamble takes about a megabyte.
  constexpr size_t kMaxPreambles = 64;
  jit::WorkerRequest head = request;
  head.source = preamble_of(request.source);
  const Digest key = Digest::of(join_fields(head.to_fields()));
  if (preambles_.size() == kMaxPreambles && !preambles_.contains(key)) {
    preambles_.erase(
        std::ranges::min_element(preambles_, {}, [](auto& each) { return each.second.uses; }));
  }
  Preamble& preamble = preambles_[key];
  if (++preamble.uses == 2) preamble.precompiled = precompile(head);
  return preamble.precompiled;
}

}  // namespace wavecast::worker
