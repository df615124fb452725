#include "tools/cli/run_plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "jit/error.h"

#include "runtime/ops/elementwise.h"

namespace wavecast::cli {
namespace {

using files::Container;
using files::StoredTensor;
using runtime::Spec;
using enum runtime::elementwise::KeyIndex;

// Reads a tensor of raw bytes as format `from`, if the words say that it is one.
void reinterpret(StoredTensor& tensor, Dtype from, const Spec& words, Container container) {
  if (from == Dtype::tf32 && tensor.dtype == Dtype::f32) tensor.dtype = from;
  // Integers may hold packed elements or not, and only the user knows which.
  const bool is_integer =
      tensor.dtype && !runtime::is_float(*tensor.dtype) && tensor.dtype != Dtype::boolean;
  const bool is_raw =
      container == Container::npy && !runtime::is_packable(from)
          ? is_integer && runtime::is_float(from) && from != Dtype::f16 && tensor.bits <= 16
          : tensor.dtype == Dtype::u8 && words.has(kFromPacked);
  const bool is_untyped = container == Container::npy && !tensor.dtype;
  if ((!is_raw && !is_untyped) || tensor.bits != runtime::width_of(from, false)) return;
  tensor.dtype = from;
  tensor.bits = runtime::width_of(from, words.get(kFromPacked, false));
  if (tensor.bits >= 8) return;
  if (tensor.shape.empty()) tensor.shape.push_back(1);
  const int64_t row_bytes = tensor.shape.back();
  if (row_bytes > INT64_MAX / 8 || row_bytes * 8 % tensor.bits != 0) {
    fail(WAVECAST_IO_ERROR,
         "tensor '{}' has rows of {} bytes, which is no whole number of packed {}", tensor.name,
         row_bytes, runtime::name_of(from));
  }
  tensor.shape.back() = row_bytes * 8 / tensor.bits;
}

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

std::string type_name(const StoredTensor& tensor) {
  return tensor.dtype ? std::string(runtime::name_of(*tensor.dtype))
                      : fmt::format("type {}", tensor.foreign_type);
}

// The inputs have formats, in the order of `names`.
Step op_step(const Spec& words, const std::vector<std::string>& names,
             std::vector<StoredTensor> inputs, Container container) {
  Spec spec = words;
  std::set<bool> packings;
  for (size_t i = 0; i < names.size(); ++i) {
    const Dtype dtype = inputs[i].dtype.value_or(Dtype{});
    if (runtime::is_packable(dtype)) packings.insert(inputs[i].bits < 8);
    if (names.size() == 1) {
      spec.set(kFrom, dtype);
    } else if (spec.operand(names[i]) == nullptr) {
      spec.operands().push_back({.name = names[i], .dtype = dtype});
    }
  }
  if (packings.size() > 1) {
    fail(WAVECAST_IO_ERROR,
         "some inputs under 8 bits are packed and some are not: cast one of them first, with "
         "to_packed=");
  }
  spec.set(kFromPacked, !packings.contains(false));
  spec.set(kToPacked, words.get(kToPacked, container == Container::safetensors));
  spec = runtime::complete(spec);
  const runtime::Port port = spec.op().signature(spec).outputs.front();
  StoredTensor output{.name = names.size() == 1 ? inputs[0].name : port.name,
                      .dtype = port.dtype,
                      .bits = port.bits,
                      .shape = inputs[0].shape};
  return {.inputs = std::move(inputs), .output = std::move(output), .spec = spec};
}

[[noreturn]] void nothing_to_run_on(const std::string& path, const files::TensorFile& file,
                                    std::optional<Dtype> from) {
  std::set<std::string> types;
  for (const StoredTensor& tensor : file.contents().tensors) types.insert(type_name(tensor));
  if (types.empty()) fail(WAVECAST_IO_ERROR, "{} holds no tensor", path);
  if (!from) {
    fail(WAVECAST_IO_ERROR,
         "{} has no floating-point tensor, only {}: say with from= what to run on", path,
         fmt::join(types, ", "));
  }
  const bool may_be_bytes = types.contains("u8") && runtime::format_of(*from).bits <= 8;
  fail(
      WAVECAST_IO_ERROR, "{} has no {} tensor, only {}{}", path, runtime::name_of(*from),
      fmt::join(types, ", "),
      may_be_bytes ? ": to read u8 as that format, add from_packed=true or from_packed=false" : "");
}

StoredTensor named_input(const Spec& words, const std::string& name, const files::TensorFile& file,
                         const std::string& path) {
  const std::vector<StoredTensor>& tensors = file.contents().tensors;
  const auto found = std::ranges::find(tensors, name, &StoredTensor::name);
  if (found == tensors.end()) {
    fail(WAVECAST_IO_ERROR,
         "{} has no tensor named '{}': several inputs are found by name, in a .safetensors file{}",
         path, name,
         words.quoted().empty()
             ? ""
             : fmt::format("; if it is a scalar, give its value, as in {}=0.5", name));
  }
  StoredTensor tensor = *found;
  const std::optional<Dtype> stated = stated_format(words, name);
  if (stated) reinterpret(tensor, *stated, words, file.container());
  if (!tensor.dtype || (stated && tensor.dtype != stated)) {
    fail(WAVECAST_IO_ERROR, "tensor '{}' in {} is {}, {}", name, path, type_name(tensor),
         stated ? fmt::format("not {}", runtime::name_of(*stated)) : "which wavecast cannot read");
  }
  return tensor;
}

}  // namespace

std::vector<Step> plan_steps(const Spec& words, const files::TensorFile& file,
                             const std::string& path, Container output) {
  Spec trial = words;
  trial.set(kFrom, Dtype::f32);
  const std::vector<std::string> names = tensor_names(trial);
  if (names.size() > 1) {
    std::vector<StoredTensor> inputs;
    inputs.reserve(names.size());
    for (const std::string& name : names) inputs.push_back(named_input(words, name, file, path));
    return {op_step(words, names, std::move(inputs), output)};
  }
  const std::optional<Dtype> from = stated_format(words, names.front());
  std::vector<Step> steps;
  for (StoredTensor tensor : file.contents().tensors) {
    if (from) reinterpret(tensor, *from, words, file.container());
    const bool chosen =
        tensor.dtype && (from ? tensor.dtype == from : runtime::is_float(*tensor.dtype));
    steps.push_back(chosen ? op_step(words, names, {tensor}, output) : Step{{tensor}, tensor});
  }
  if (std::ranges::none_of(steps, [](const Step& step) { return step.spec.has_value(); })) {
    nothing_to_run_on(path, file, from);
  }
  return steps;
}

}  // namespace wavecast::cli
