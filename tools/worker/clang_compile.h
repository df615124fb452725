#pragma once

#include "tools/worker/preambles.h"

namespace wavecast::worker {

// Compiles and links in this process. Intermediate files go in the working directory.
class ClangCompiler {
 public:
  jit::WorkerReply compile(const jit::WorkerRequest& request);

 private:
  Preambles preambles_;
};

}  // namespace wavecast::worker
