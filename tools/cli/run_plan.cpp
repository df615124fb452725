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

std::string type_name(const StoredTensor& tensor) {
  return tensor.dtype ? std::string(runtime::name_of(*tensor.dtype))
                      : fmt::format("type {}", tensor.foreign_type);
}

}  // namespace

Step Step::launch(const Spec& spec, std::vector<StoredTensor> inputs, const std::string& name) {
  Step step{.inputs = std::move(inputs), .spec = spec};
  const runtime::Signature ports = spec.op().signature(spec);
  for (const runtime::Port& port : ports.outputs) {
    step.outputs.push_back({.name = step.outputs.empty() ? name : name + "_" + port.name,
                            .dtype = port.dtype,
                            .bits = port.bits});
  }
  return step;
}

StoredTensor Request::read_as(StoredTensor tensor, std::optional<Dtype> from) const {
  if (from) reinterpret(tensor, *from, words, file.container());
  return tensor;
}

StoredTensor Request::input(const StoredTensor& tensor, std::optional<Dtype> stated) const {
  StoredTensor read = read_as(tensor, stated);
  if (!read.dtype || (stated && read.dtype != stated)) {
    fail(WAVECAST_IO_ERROR, "tensor '{}' in {} is {}, {}", read.name, path, type_name(read),
         stated ? fmt::format("not {}", runtime::name_of(*stated)) : "which wavecast cannot read");
  }
  return read;
}

void Request::set_packing(Spec& spec, const std::vector<StoredTensor>& inputs) const {
  std::set<bool> packings;
  for (const StoredTensor& tensor : inputs) {
    if (tensor.dtype && runtime::is_packable(*tensor.dtype)) packings.insert(tensor.bits < 8);
  }
  if (packings.size() > 1) {
    fail(WAVECAST_IO_ERROR,
         "some inputs under 8 bits are packed and some are not: cast one of them first, with "
         "to_packed=");
  }
  spec.set(kFromPacked, !packings.contains(false));
  spec.set(kToPacked, words.get(kToPacked, output == Container::safetensors));
}

void Request::nothing_to_run_on(std::optional<Dtype> from) const {
  std::set<std::string> types;
  for (const StoredTensor& tensor : file.contents().tensors) types.insert(type_name(tensor));
  if (types.empty()) fail(WAVECAST_IO_ERROR, "{} holds no tensor", path);
  if (!from) {
    fail(WAVECAST_IO_ERROR, "{} has no floating-point tensor, only {}: {}", path,
         fmt::join(types, ", "),
         words.op().is_elementwise() ? "say with from= what to run on"
                                     : "cast it first, or say with from= what raw bytes hold");
  }
  const bool may_be_bytes = types.contains("u8") && runtime::format_of(*from).bits <= 8;
  fail(
      WAVECAST_IO_ERROR, "{} has no {} tensor, only {}{}", path, runtime::name_of(*from),
      fmt::join(types, ", "),
      may_be_bytes ? ": to read u8 as that format, add from_packed=true or from_packed=false" : "");
}

}  // namespace wavecast::cli
