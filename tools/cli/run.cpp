#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "jit/error.h"
#include "jit/text.h"
#include "runtime/ops/cast.h"
#include "tools/cli/cast_report.h"
#include "tools/cli/commands.h"
#include "tools/cli/output_file.h"
#include "tools/files/tensor_file.h"
#include "tools/verify/codes.h"
#include "tools/verify/device_cast.h"

namespace wavecast::cli {
namespace {

namespace cast = runtime::cast;
using files::Container;
using files::StoredTensor;
using runtime::Spec;
using wavecast::verify::bytes_for;

// Elements at a time. A multiple of 8, so that each piece starts on a byte.
constexpr uint64_t kPiece = uint64_t{1} << 22;

// Takes `name=N` out of the words.
uint64_t take_counter(runtime::Words& words, const std::string& name) {
  const auto matches = [&](const std::string& word) {
    return lowercase(word).starts_with(name + "=");
  };
  const auto found = std::ranges::find_if(words, matches);
  if (found == words.end()) return 0;
  const std::string text = lowercase(found->substr(name.size() + 1));
  if (std::erase_if(words, matches) > 1) reject("{}= is given twice", name);
  const auto value = text.starts_with("0x") ? parse_integer<uint64_t>(text.substr(2), 16)
                                            : parse_integer<uint64_t>(text);
  if (!value) reject("{} is a whole number from 0 to 2^64 - 1, not '{}'", name, text);
  return *value;
}

// Reads a tensor of raw bytes as format `from`, if the words say that it is one.
void reinterpret(StoredTensor& tensor, const Spec& words, Container container) {
  const auto from = words.get<Dtype>(cast::kFrom);
  if (from == Dtype::tf32 && tensor.dtype == Dtype::f32) tensor.dtype = from;
  // Integers may hold packed elements or not, and only the user knows which.
  const bool is_integer =
      tensor.dtype && !runtime::is_float(*tensor.dtype) && tensor.dtype != Dtype::boolean;
  const bool is_raw =
      container == Container::npy && !runtime::is_packable(from)
          ? is_integer && runtime::is_float(from) && from != Dtype::f16 && tensor.bits <= 16
          : tensor.dtype == Dtype::u8 && words.has(cast::kFromPacked);
  const bool is_untyped = container == Container::npy && !tensor.dtype;
  if ((!is_raw && !is_untyped) || tensor.bits != runtime::width_of(from, false)) return;
  tensor.dtype = from;
  tensor.bits = runtime::width_of(from, words.get(cast::kFromPacked, false));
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

struct Step {
  StoredTensor input;
  StoredTensor output;
  std::optional<Spec> spec;  // nothing for a copy
};

Step plan_step(StoredTensor tensor, const Spec& words, Container in, Container out) {
  if (words.has(cast::kFrom)) reinterpret(tensor, words, in);
  Step step{.input = tensor, .output = tensor};
  if (!tensor.dtype) return step;
  if (words.has(cast::kFrom) ? *tensor.dtype != words.get<Dtype>(cast::kFrom)
                             : !runtime::is_float(*tensor.dtype)) {
    return step;
  }
  Spec spec = words;
  spec.set(cast::kFrom, *tensor.dtype);
  spec.set(cast::kFromPacked, tensor.bits < 8);
  spec.set(cast::kToPacked, words.get(cast::kToPacked, out == Container::safetensors));
  step.spec = runtime::complete(spec);
  step.output.dtype = spec.get<Dtype>(cast::kTo);
  step.output.bits = cast::output_bits(spec);
  return step;
}

[[noreturn]] void nothing_to_cast(const std::string& path, const files::TensorFile& file,
                                  const Spec& words) {
  std::set<std::string> types;
  for (const StoredTensor& tensor : file.contents().tensors) {
    types.insert(tensor.dtype ? std::string(runtime::name_of(*tensor.dtype))
                              : fmt::format("type {}", tensor.foreign_type));
  }
  if (types.empty()) fail(WAVECAST_IO_ERROR, "{} holds no tensor", path);
  if (!words.has(cast::kFrom)) {
    fail(WAVECAST_IO_ERROR, "{} has no floating-point tensor, only {}: say with from= what to cast",
         path, fmt::join(types, ", "));
  }
  const auto from = words.get<Dtype>(cast::kFrom);
  const bool may_be_bytes = types.contains("u8") && runtime::format_of(from).bits <= 8;
  fail(
      WAVECAST_IO_ERROR, "{} has no {} tensor, only {}{}", path, runtime::name_of(from),
      fmt::join(types, ", "),
      may_be_bytes ? ": to read u8 as that format, add from_packed=true or from_packed=false" : "");
}

CastStatistics cast_tensor(runtime::Kernel& kernel, const StoredTensor& input, uint64_t seed,
                           uint64_t offset, OutputFile& file) {
  const uint64_t count = input.count();
  wavecast::verify::PieceCaster caster(kernel, std::min(count, kPiece));
  CastStatistics statistics;
  for (uint64_t first = 0; first < count; first += kPiece) {
    const uint64_t size = std::min(kPiece, count - first);
    const std::string_view piece =
        input.bytes.substr(bytes_for(first, input.bits), bytes_for(size, input.bits));
    const std::string_view result = caster(piece, size, seed, offset + first);
    statistics.add(kernel.spec(), piece, result, size);
    file.write(result);
  }
  return statistics;
}

}  // namespace

int run(runtime::Context& context, const Arguments& arguments) {
  runtime::Words words = arguments.words;
  const uint64_t seed = take_counter(words, "seed");
  uint64_t offset = take_counter(words, "offset");
  const runtime::Device& device = context.devices().find(arguments.target());
  const Spec given = runtime::parse_partial_spec(words, device.target());
  // A mistake in the words is reported before any in the file.
  Spec trial = given;
  trial.set(cast::kFrom, Dtype::f32);
  runtime::complete(trial);
  const Container container = files::container_for(arguments.output);

  const files::TensorFile input(arguments.input);
  std::vector<Step> steps;
  for (const StoredTensor& tensor : input.contents().tensors) {
    steps.push_back(plan_step(tensor, given, input.container(), container));
  }
  if (std::ranges::none_of(steps, [](const Step& step) { return step.spec.has_value(); })) {
    nothing_to_cast(arguments.input, input, given);
  }
  // The widest elements come first, so that every tensor is aligned for those who map the file.
  std::ranges::stable_sort(steps, std::greater{},
                           [](const Step& step) { return step.output.bits; });
  files::Contents contents{.metadata = input.contents().metadata};
  for (const Step& step : steps) contents.tensors.push_back(step.output);
  const std::string header = files::file_header(container, contents);

  OutputFile file(arguments.output);
  file.write(header);
  std::vector<CastRow> rows;
  for (const Step& step : steps) {
    if (!step.spec) {
      file.write(step.input.bytes);
      continue;
    }
    runtime::Kernel& kernel = context.kernel(*step.spec, device.id());
    rows.push_back({.name = step.input.name,
                    .spec = *step.spec,
                    .statistics = cast_tensor(kernel, step.input, seed, offset, file)});
    // No two tensors share random bits.
    offset += step.input.count();
  }
  file.commit();
  print_cast_report(rows, steps.size() - rows.size(), arguments.json);
  return kDone;
}

}  // namespace wavecast::cli
