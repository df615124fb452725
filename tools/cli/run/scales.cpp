#include "tools/cli/run/scales.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "runtime/rows/quantization.h"
#include "tools/checkpoint/quantized_tensor.h"
#include "tools/checkpoint/scale_record.h"

namespace wavecast::cli {
namespace {

bool is_recorded(std::string_view key) {
  return std::ranges::count(checkpoint::kRecordedKeys, key) > 0;
}

// Empty if the spec has the default for each recorded key.
std::string record_of(const runtime::Spec& spec) {
  runtime::Words words = runtime::split_words(spec.text());
  std::erase_if(words, [](const std::string& word) {
    const std::string key = word.substr(0, word.find('='));
    return key != "scheme" && !is_recorded(key);
  });
  return words.size() > 1 || words[0] == "scheme=axis" ? fmt::format("{}", fmt::join(words, " "))
                                                       : "";
}

// The names of the file's tensors that are quantised elements or their scales.
std::set<std::string> quantized_parts(const checkpoint::TensorFile& file) {
  std::set<std::string> names;
  for (const checkpoint::StoredTensor& tensor : file.contents().tensors) {
    if (checkpoint::is_weight_scale_name(tensor.name)) names.insert(tensor.name);
    const std::optional<checkpoint::ScaleName> scale = checkpoint::parse_scale_name(tensor.name);
    if (!scale) continue;
    for (const std::string& owner : checkpoint::element_names(scale->owner)) {
      const checkpoint::StoredTensor* elements = file.find(owner);
      if (elements != nullptr && checkpoint::may_be_quantized(*elements)) {
        names.insert({tensor.name, owner});
      }
    }
  }
  return names;
}

void warn_of_copies(const RunRequest& request, const std::vector<RunStep>& steps) {
  std::vector<std::string> left;
  for (const RunStep& step : steps) {
    const checkpoint::StoredTensor& tensor = step.inputs[0];
    const bool is_codes = checkpoint::may_be_quantized(tensor) &&
                          (tensor.bits <= 8 || tensor.name.ends_with("_packed"));
    if (!step.spec && (is_codes || checkpoint::is_weight_scale_name(tensor.name) ||
                       checkpoint::transforms_inputs(tensor.name))) {
      left.push_back(tensor.name);
    }
  }
  if (left.empty()) return;
  request.warn(fmt::format(
      "copied, and not dequantised: {}. For a whole model, use 'wavecast convert --to bf16'",
      list_some(left)));
}

}  // namespace

void apply_scale_record(const RunRequest& request, const std::string& tensor, runtime::Spec& spec) {
  const std::string record = checkpoint::scale_record(request.file, tensor);
  if (record.empty()) return;
  const auto context = fmt::format("{} records that '{}' has {}", request.path, tensor, record);
  const runtime::Spec recorded = in_context(context, [&] {
    return runtime::parse_partial_spec(runtime::split_words("dequantize " + record), {});
  });
  for (size_t key = 0; key < spec.op().keys.size(); ++key) {
    const std::string_view name = spec.op().keys[key].name;
    if (!recorded.has(key) || (name != "scheme" && !is_recorded(name))) continue;
    // Other keys may describe the same scales, so the command line wins.
    if (spec.get(key, recorded.get<int>(key)) != recorded.get<int>(key)) {
      request.warn(fmt::format("{}, but the command line gives another {}=", context, name));
      return;
    }
    spec.set(key, recorded.get<int>(key));
  }
}

checkpoint::Metadata metadata_after(const RunRequest& request, const std::vector<RunStep>& steps) {
  checkpoint::Metadata metadata = request.file.contents().metadata;
  for (const RunStep& step : steps) {
    if (!step.spec || !runtime::rows::has(*step.spec, "scheme")) continue;
    const std::string entry = checkpoint::scale_record_name(step.outputs[0].name);
    metadata.erase(entry);
    const std::string record = record_of(*step.spec);
    if (!record.empty() && !runtime::rows::is_dequantize(*step.spec)) metadata[entry] = record;
  }
  return metadata;
}

void warn_of_raw_codes(const RunRequest& request, const std::vector<RunStep>& steps) {
  const std::string_view op = request.given.op().name;
  if (op == "dequantize") warn_of_copies(request, steps);
  if (op == "dequantize" || op == "to_fnuz") return;
  const std::set<std::string> parts = quantized_parts(request.file);
  std::vector<std::string> taken;
  for (const RunStep& step : steps) {
    if (step.spec && parts.contains(step.inputs[0].name)) taken.push_back(step.inputs[0].name);
  }
  if (taken.empty()) return;
  request.warn(fmt::format(
      "{} takes the codes and scales of quantised tensors for plain numbers: {}. To change a "
      "model's format, use 'wavecast convert'",
      op, list_some(taken)));
}

}  // namespace wavecast::cli
