#include "tools/cli/run/report.h"

#include <fmt/format.h>

#include "base/text.h"
#include "tools/cli/json_output.h"

namespace wavecast::cli {

void RunReport::print(const std::vector<RunStep>& steps, bool as_json) const {
  Json tensors = Json::array();
  size_t copied = 0;
  for (const RunStep& step : steps) {
    if (!step.spec) {
      ++copied;
      continue;
    }
    const std::string spec = step.spec->text();
    std::vector<std::string> results;
    for (const checkpoint::StoredTensor& output : step.outputs) {
      tensors.push_back({{"name", output.name}, {"spec", spec}, {"shape", output.shape}});
      results.push_back(printable(output.name) + " " + runtime::shape_text(output.shape));
    }
    if (!as_json) fmt::print("{}: {}\n", fmt::join(results, ", "), spec);
  }
  if (as_json) {
    print_json({{"tensors", tensors}, {"copied", copied}});
  } else {
    print_copied(copied);
  }
}

void print_copied(size_t copied) {
  if (copied > 0) {
    fmt::print("{} other tensor{} copied unchanged\n", copied, copied == 1 ? "" : "s");
  }
}

}  // namespace wavecast::cli
