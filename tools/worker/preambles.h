// Precompiled headers, for the directives that a source starts with.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/digest.h"
#include "jit/workers/protocol.h"

namespace wavecast::worker {

// The lines at the start of `source` that are directives.
std::string_view preamble_of(std::string_view source);

// Precompiling costs more than it saves in one compile, so a preamble is precompiled at its second
// use.
class Preambles {
 public:
  // The precompiled header for the request's preamble. Empty at first use, or if `precompile`
  // failed.
  const std::string& find(const jit::WorkerRequest& request,
                          std::string (*precompile)(jit::WorkerRequest));

 private:
  struct Preamble {
    size_t uses = 0;
    std::string precompiled;
  };
  std::map<Digest, Preamble> preambles_;
};

}  // namespace wavecast::worker
