// What `run` makes of a file: which kernel runs on which tensors, and what is copied.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/spec.h"
#include "tools/files/tensor_file.h"

namespace wavecast::cli {

// One tensor of the file that is written.
struct Step {
  std::vector<files::StoredTensor> inputs;
  files::StoredTensor output;
  std::optional<runtime::Spec> spec;  // nothing for a copy
};

// `words` is a partial spec, and `path` the file's, for errors.
std::vector<Step> plan_steps(const runtime::Spec& words, const files::TensorFile& file,
                             const std::string& path, files::Container output);

}  // namespace wavecast::cli
