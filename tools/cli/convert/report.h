// What `convert` prints at its end. The text is made from the JSON, which docs/convert.md
// describes.
#pragma once

#include "tools/cli/convert/destination.h"
#include "tools/cli/json_output.h"

namespace wavecast::cli::convert {

// For each shard, the errors of its steps, or nothing if it is not written.
using ShardErrors = std::vector<std::optional<std::vector<ErrorSums>>>;

Json make_report(const ConvertOptions& options, const Plan& plan, const SideFiles& files,
                 const ShardErrors& errors);

void print_report(const Json& report);

}  // namespace wavecast::cli::convert
