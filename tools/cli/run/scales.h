// How `run` keeps scales readable: its record of their keys, and its warnings of a tensor that is
// parted from its scales.
#pragma once

#include "tools/cli/run/plan.h"

namespace wavecast::cli {

// Sets the keys that the file records for dequantising `tensor`. Warns if `spec` contradicts them.
void apply_scale_record(const RunRequest& request, const std::string& tensor, runtime::Spec& spec);

// The input's metadata, with a record for each tensor that the steps quantise, and none for those
// that they dequantise.
checkpoint::Metadata metadata_after(const RunRequest& request, const std::vector<RunStep>& steps);

// Warns if a step takes a scale or a quantised tensor's codes for plain numbers, or if `dequantize`
// copies a tensor that looks quantised.
void warn_of_raw_codes(const RunRequest& request, const std::vector<RunStep>& steps);

}  // namespace wavecast::cli
