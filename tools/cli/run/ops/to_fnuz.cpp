// `run to_fnuz` on one file of a checkpoint.
#include <algorithm>

#include "base/error.h"
#include "runtime/elementwise/elementwise.h"
#include "tools/cli/fnuz_plan.h"
#include "tools/cli/run/hooks.h"

namespace wavecast::cli {
namespace {

using checkpoint::StoredTensor;
using runtime::elementwise::kFrom;

std::vector<RunStep> plan_fnuz(const RunRequest& request) {
  if (request.given.get(kFrom, Dtype::e4m3fn) != Dtype::e4m3fn) {
    reject("to_fnuz: run finds the scales by their names, so from= can only be e4m3fn");
  }
  const checkpoint::Checkpoint checkpoint(request.file);
  // from=e4m3fn halves the elements even if they have no scales.
  const bool has_from = request.given.has(kFrom);
  FnuzPlan plan(checkpoint, !has_from);
  std::vector<StoredTensor> tensors = request.file.contents().tensors;
  for (StoredTensor& tensor : tensors) {
    tensor = request.read_as(tensor, has_from ? std::optional(Dtype::e4m3fn) : std::nullopt);
  }
  if (std::ranges::none_of(tensors, FnuzPlan::holds_elements) &&
      (!checkpoint.is_sharded() ||
       std::ranges::count(tensors, Dtype::e4m3fnuz, &StoredTensor::dtype) > 0)) {
    request.fail_with_no_input(Dtype::e4m3fn);
  }
  std::vector<RunStep> steps;
  for (const StoredTensor& tensor : tensors) {
    runtime::Spec spec(request.given.op());
    spec.set(kFrom, tensor.dtype.value_or(Dtype{}));
    steps.push_back(plan.changes(request.file, tensor)
                        ? RunStep::launch(runtime::complete(spec), {tensor}, tensor.name)
                        : RunStep::copy(tensor));
  }
  if (const std::string warning = plan.warning(); !warning.empty()) request.warn(warning);
  return steps;
}

}  // namespace

extern "C" constinit const RunHooks to_fnuz_run_hooks{.usual_from = Dtype::e4m3fn,
                                                      .plan = plan_fnuz};

}  // namespace wavecast::cli
