// Precompiled headers, for the directives that a source starts with.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "cache/digest.h"
#include "jit/protocol.h"

namespace wavecast::worker {

// The lines at the start of `source` that are directives.
std::string_view preamble_of(std::string_view source);

// Making one costs more than it saves in one compile, so that waits for a second use.
class Preambles {
 public:
  // Empty if there is none yet, or if `precompile` gave nothing.
  const std::string& find(const jit::Request& request, std::string (*precompile)(jit::Request));

 private:
  struct Known {
    size_t uses = 0;
    std::string precompiled;
  };
  std::map<cache::Digest, Known> known_;
};

}  // namespace wavecast::worker
