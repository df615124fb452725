// `run` for cast, math and map.
#include <fmt/format.h>

#include <algorithm>

#include "jit/error.h"
#include "runtime/ops/elementwise.h"
#include "tools/cli/run_plan.h"

namespace wavecast::cli {
namespace {

using files::StoredTensor;
using runtime::Spec;
using enum runtime::elementwise::KeyIndex;

std::vector<std::string> tensor_names(const Spec& words) {
  std::vector<std::string> names = runtime::input_names(words);
  std::erase_if(names, [&](const std::string& name) {
    return words.operand(name) != nullptr && !words.operand(name)->dtype;
  });
  return names;
}

// The format that the words give the input, if any.
std::optional<Dtype> stated_format(const Spec& words, const std::string& name) {
  if (const runtime::OperandWord* operand = words.operand(name)) return operand->dtype;
  return words.has(kFrom) ? std::optional(words.get<Dtype>(kFrom)) : std::nullopt;
}

// The inputs have formats, in the order of `names`.
Step op_step(const Request& request, const std::vector<std::string>& names,
             std::vector<StoredTensor> inputs) {
  Spec spec = request.words;
  for (size_t i = 0; i < names.size(); ++i) {
    const Dtype dtype = inputs[i].dtype.value_or(Dtype{});
    if (names.size() == 1) {
      spec.set(kFrom, dtype);
    } else if (spec.operand(names[i]) == nullptr) {
      spec.operands().push_back({.name = names[i], .dtype = dtype});
    }
  }
  request.set_packing(spec, inputs);
  const std::string name = names.size() == 1 ? inputs[0].name : "x";
  return Step::launch(runtime::complete(spec), std::move(inputs), name);
}

StoredTensor named_input(const Request& request, const std::string& name) {
  const StoredTensor* found = request.file.find(name);
  if (found == nullptr) {
    fail(WAVECAST_IO_ERROR,
         "{} has no tensor named '{}': several inputs are found by name, in a .safetensors file{}",
         request.path, name,
         request.words.quoted().empty()
             ? ""
             : fmt::format("; if it is a scalar, give its value, as in {}=0.5", name));
  }
  return request.input(*found, stated_format(request.words, name));
}

}  // namespace

std::vector<Step> plan_elementwise(const Request& request) {
  Spec trial = request.words;
  trial.set(kFrom, Dtype::f32);
  const std::vector<std::string> names = tensor_names(trial);
  if (names.size() > 1) {
    std::vector<StoredTensor> inputs;
    inputs.reserve(names.size());
    for (const std::string& name : names) inputs.push_back(named_input(request, name));
    return {op_step(request, names, std::move(inputs))};
  }
  const std::optional<Dtype> from = stated_format(request.words, names.front());
  std::vector<Step> steps;
  for (const StoredTensor& stored : request.file.contents().tensors) {
    const StoredTensor tensor = request.read_as(stored, from);
    const bool chosen =
        tensor.dtype && (from ? tensor.dtype == from : runtime::is_float(*tensor.dtype));
    steps.push_back(chosen ? op_step(request, names, {tensor}) : Step::copy(tensor));
  }
  if (std::ranges::none_of(steps, [](const Step& step) { return step.spec.has_value(); })) {
    request.nothing_to_run_on(from);
  }
  return steps;
}

}  // namespace wavecast::cli
