// Which tensors of a checkpoint the to_fnuz op changes: e4m3fn tensors are halved, and the scales
// that go with them doubled. `run to_fnuz` and `convert --fnuz` share these rules.
#pragma once

#include <set>

#include "tools/checkpoint/checkpoint.h"

namespace wavecast::cli {

// Throws unless to_fnuz can double every one of these scales.
void check_can_double(const checkpoint::StoredTensor& scales);

class FnuzPlan {
 public:
  // `needs_scales` makes it an error for an e4m3fn tensor to have no scale.
  FnuzPlan(const checkpoint::Checkpoint& checkpoint, bool needs_scales);

  // True for an e4m3fn tensor, unless it is NVFP4's block scales.
  static bool holds_elements(const checkpoint::StoredTensor& tensor);

  // Whether to run to_fnuz on a tensor of `file`. Throws if the checkpoint could not be converted
  // without changing its values.
  bool changes(const checkpoint::TensorFile& file, const checkpoint::StoredTensor& tensor);

  // Names the tensors so far that look like scales and stay as they are. Empty if there are none.
  [[nodiscard]] std::string warning() const;

 private:
  [[nodiscard]] bool is_doubled(const checkpoint::TensorFile& file, const std::string& name) const;
  [[noreturn]] void fail_incomplete(const checkpoint::TensorFile& file, const std::string& what,
                                    std::string_view advice) const;

  const checkpoint::Checkpoint& checkpoint_;
  bool needs_scales_;
  std::set<std::string> scaled_;
  std::vector<std::string> scales_left_;
};

}  // namespace wavecast::cli
