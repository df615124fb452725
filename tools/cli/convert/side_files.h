#pragma once

#include "tools/cli/convert/source.h"

namespace wavecast::cli::convert {

// The files of a model's folder besides its weights and config, by their paths in the folder.
struct SideFiles {
  // With `keeps_quantization`, files that describe the source's quantisation are copied too.
  SideFiles(const SourceModel& model, bool keeps_quantization);

  std::vector<std::string> copied;
  std::vector<std::string> skipped;  // the weights in other forms, and anything else that is large
};

}  // namespace wavecast::cli::convert
