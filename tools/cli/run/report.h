// What `run` prints when it is done.
#pragma once

#include "tools/cli/run/chunks.h"

namespace wavecast::cli {

// Lists each result with its shape and spec. An op's RunHooks may give a subclass.
class RunReport {
 public:
  RunReport() = default;
  RunReport(const RunReport&) = delete;
  RunReport& operator=(const RunReport&) = delete;
  virtual ~RunReport() = default;

  // Called after each launch, with the bytes of its first output.
  virtual void observe(const RunStep& /*step*/, const Chunk& /*chunk*/,
                       std::string_view /*result*/) {}
  // `steps` are the same objects that `observe` saw.
  virtual void print(const std::vector<RunStep>& steps, bool as_json) const;
};

void print_copied(size_t copied);

}  // namespace wavecast::cli
