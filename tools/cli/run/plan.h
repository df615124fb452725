// What `run` makes of a file: which kernel runs on which tensors, and what is copied.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runtime/spec/spec.h"
#include "tools/checkpoint/checkpoint.h"

namespace wavecast::cli {

// One op applied to its tensors or, with no spec, a copy of one tensor.
struct RunStep {
  std::vector<checkpoint::StoredTensor> inputs;
  std::vector<checkpoint::StoredTensor> outputs;  // the planners leave a launch's shapes empty
  std::optional<runtime::Spec> spec;

  static RunStep copy(const checkpoint::StoredTensor& tensor) { return {{tensor}, {tensor}}; }

  // `spec` is normalised. The first output is called `name`, and the others NAME_scale and so on.
  static RunStep launch(const runtime::Spec& spec, std::vector<checkpoint::StoredTensor> inputs,
                        const std::string& name);
};

// What `run` is asked to do.
struct RunRequest {
  const runtime::Spec& given;  // the keys on the command line, with no defaults filled in
  const checkpoint::TensorFile& file;
  const std::string& path;  // of the input file, for errors
  checkpoint::Container output;
  std::function<void(const std::string&)> warn;
  // The file with its other shards, if a planner has opened them. Steps may point into it.
  mutable std::optional<checkpoint::Checkpoint> checkpoint;

  // Reinterprets a tensor of raw bytes as format `from`, if the command line says how it is packed.
  // Returns any other tensor as it is.
  [[nodiscard]] checkpoint::StoredTensor read_as(checkpoint::StoredTensor tensor,
                                                 std::optional<Dtype> from) const;

  // As read_as, but throws unless the result has a format, and that format is `stated`, if given.
  [[nodiscard]] checkpoint::StoredTensor input(const checkpoint::StoredTensor& tensor,
                                               std::optional<Dtype> stated) const;

  // Sets from_packed= from how the inputs are stored, and to_packed= to suit the output file.
  void set_packing(runtime::Spec& spec, const std::vector<checkpoint::StoredTensor>& inputs) const;

  [[noreturn]] void fail_with_no_input(std::optional<Dtype> from) const;
};

std::vector<RunStep> plan_elementwise(const RunRequest& request);
std::vector<RunStep> plan_rows(const RunRequest& request);

}  // namespace wavecast::cli
