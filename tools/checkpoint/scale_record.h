// The keys that a quantised tensor's scales cannot be read without, and that their shape does not
// show. `run` records them in the metadata entry "wavecast.scales:NAME", as words of a spec.
#pragma once

#include <array>

#include "tools/checkpoint/tensor_file.h"

namespace wavecast::checkpoint {

constexpr auto kRecordedKeys =
    std::to_array<std::string_view>({"group", "block_rows", "axis", "scale_layout"});

inline std::string scale_record_name(const std::string& tensor) {
  return "wavecast.scales:" + tensor;
}

// Empty if the file has no record for the tensor.
inline std::string scale_record(const TensorFile& file, const std::string& tensor) {
  const Metadata& metadata = file.contents().metadata;
  const auto found = metadata.find(scale_record_name(tensor));
  return found == metadata.end() ? "" : found->second;
}

}  // namespace wavecast::checkpoint
