// An op's declaration in the C API's structs.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "runtime/spec/op.h"

namespace wavecast::runtime {

// Owns a wavecast_op_info and all that it points to.
class Description {
 public:
  // Describes every tensor and scalar that the op can take.
  explicit Description(const Op& op);
  // Describes only the tensors and scalars of one normalised spec, with their formats.
  Description(const Spec& spec, const Signature& signature);
  Description(const Description&) = delete;
  Description& operator=(const Description&) = delete;

  [[nodiscard]] const wavecast_op_info& info() const { return info_; }

 private:
  const char* keep(std::string_view text) { return texts_.emplace_back(text).c_str(); }
  wavecast_tensor_info describe(const TensorDeclaration& tensor);
  wavecast_tensor_info describe(const TensorParameter& parameter,
                                std::span<const TensorDeclaration> declared);
  void add_real(const Op& op, std::string_view name, bool is_optional);
  void add_counters();
  void finish(const Op& op);

  std::deque<std::string> texts_;
  std::deque<std::vector<const char*>> choices_;
  std::vector<wavecast_key_info> keys_;
  std::vector<wavecast_tensor_info> inputs_;
  std::vector<wavecast_tensor_info> outputs_;
  std::vector<wavecast_scalar_info> scalars_;
  wavecast_op_info info_{};
};

// Null past the last op.
const wavecast_op_info* describe_op(size_t index);

}  // namespace wavecast::runtime
