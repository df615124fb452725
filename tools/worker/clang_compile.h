#pragma once

#include "tools/worker/preambles.h"

namespace wavecast::worker {

// Compiles and links in this process. It writes to the working directory.
class ClangCompiler {
 public:
  jit::Reply compile(const jit::Request& request);

 private:
  Preambles preambles_;
};

}  // namespace wavecast::worker
