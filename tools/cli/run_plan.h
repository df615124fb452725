// What `run` makes of a file: which kernel runs on which tensors, and what is copied.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/spec.h"
#include "tools/files/tensor_file.h"

namespace wavecast::cli {

// A launch, or a copy of one tensor.
struct Step {
  std::vector<files::StoredTensor> inputs;
  std::vector<files::StoredTensor> outputs;  // a launch's have no shapes yet
  std::optional<runtime::Spec> spec;

  static Step copy(const files::StoredTensor& tensor) { return {{tensor}, {tensor}}; }

  // The spec is normalised, and `name` is that of its main result.
  static Step launch(const runtime::Spec& spec, std::vector<files::StoredTensor> inputs,
                     const std::string& name);
};

// What `run` is asked to do.
struct Request {
  const runtime::Spec& words;  // a partial spec
  const files::TensorFile& file;
  const std::string& path;  // the file's, for errors
  files::Container output;

  // The tensor in format `from`, if it is raw bytes and the words say how they are packed.
  [[nodiscard]] files::StoredTensor read_as(files::StoredTensor tensor,
                                            std::optional<Dtype> from) const;

  // The same, for a tensor that has to have a format, and `stated` if there is one.
  [[nodiscard]] files::StoredTensor input(const files::StoredTensor& tensor,
                                          std::optional<Dtype> stated) const;

  // Says in the spec whether the inputs and outputs are packed.
  void set_packing(runtime::Spec& spec, const std::vector<files::StoredTensor>& inputs) const;

  [[noreturn]] void nothing_to_run_on(std::optional<Dtype> from) const;
};

std::vector<Step> plan_elementwise(const Request& request);
std::vector<Step> plan_rows(const Request& request);
std::vector<Step> plan_fnuz(const Request& request);

}  // namespace wavecast::cli
