// `run` for the row ops. If the file has a tensor named like an operand, such as "weight", the op
// runs once, on "x". Otherwise it runs on each tensor that suits it.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "runtime/rows/quantization.h"
#include "tools/checkpoint/quantized_tensor.h"
#include "tools/cli/run/scales.h"

namespace wavecast::cli {
namespace {

using checkpoint::StoredTensor;
using runtime::Presence;
using runtime::Spec;
namespace rows = runtime::rows;

// The tensors that were found for an op's operand keys, by key.
using Operands = std::map<std::string, StoredTensor>;

// One tensor that the op can run on.
struct Candidate {
  StoredTensor x;  // named as its result will be
  Operands operands;
  std::set<std::string> used;  // the file's other tensors that went into it
  bool global_divides = false;
  bool is_transposed = false;
};

class RowPlanner {
 public:
  explicit RowPlanner(const RunRequest& request)
      : request_(request),
        given_(request.given),
        takes_quantized_(runtime::find_key(given_.op(), "scheme") && rows::is_dequantize(given_)),
        from_(rows::operand_format(given_, "from")) {
    for (const runtime::Key& key : given_.op().keys) {
      const Presence presence = rows::get(given_, key.name, Presence::default_format);
      if (key.type == runtime::KeyType::operand && presence != Presence::none &&
          presence != Presence::scalar) {
        keys_.emplace_back(key.name);
      }
    }
    if (takes_quantized_ || is_needed("scale") || is_needed("global_scale")) {
      const std::string& error = request.checkpoint.emplace(request.file).index_error();
      if (!error.empty()) request.warn(error + "; no scale is looked for in other shards");
    }
  }

  [[nodiscard]] std::vector<RunStep> plan() const {
    const auto named = std::ranges::find_if(keys_, [&](const std::string& key) {
      return request_.file.find(key) != nullptr ||
             (!is_scale_key(key) && request_.file.find("x_" + key) != nullptr);
    });
    if (named == keys_.end()) return on_each_tensor();
    const StoredTensor* x = request_.file.find("x");
    if (x == nullptr) {
      fail(WAVECAST_IO_ERROR,
           "{0} has a tensor named '{1}' but none named 'x': inputs are found by name, so rename "
           "the input, or add {1}=none to run on each tensor",
           request_.path, *named);
    }
    Candidate once = candidate(*x);
    once.x = request_.input(once.x, from_);
    for (const std::string& key : keys_) {
      if (const StoredTensor* tensor = request_.file.find(key)) once.operands[key] = *tensor;
    }
    return {step(once)};
  }

 private:
  static bool is_scale_key(const std::string& key) {
    return key == "scale" || key == "zero_point" || key == "global_scale";
  }

  [[nodiscard]] bool is_scheme(rows::Scheme scheme) const {
    return rows::has(given_, "scheme") && rows::get<rows::Scheme>(given_, "scheme") == scheme;
  }

  [[nodiscard]] bool is_needed(const std::string& key) const {
    const bool has_scales = takes_quantized_ || is_scheme(rows::Scheme::axis);
    return rows::has(given_, key) || (key == "scale" && has_scales);
  }

  [[nodiscard]] bool is_wanted(const std::string& key, const std::string& tensor) const {
    return takes_quantized_ || is_needed(key) || (key == "zero_point" && is_needed("scale")) ||
           (tensor == "x" && !is_scale_key(key));
  }

  // An operand is called NAME_KEY, but scales have many names, and may lie in another shard.
  [[nodiscard]] const StoredTensor* find_operand(const std::string& name,
                                                 const std::string& key) const {
    if (const StoredTensor* own = request_.file.find(fmt::format("{}_{}", name, key))) return own;
    if (!is_scale_key(key) || !request_.checkpoint) return nullptr;
    using checkpoint::ScaleRole;
    return find_companion(*request_.checkpoint, name,
                          key == "scale"        ? ScaleRole::scale
                          : key == "zero_point" ? ScaleRole::zero_point
                                                : ScaleRole::global_scale);
  }

  // Reads the layouts of other tools, where what the command line says does not contradict them.
  void read_foreign_layout(const StoredTensor& stored, Candidate& found) const {
    std::optional<checkpoint::QuantizedTensor> tensor =
        request_.checkpoint ? find_quantized(*request_.checkpoint, stored) : std::nullopt;
    if (!tensor) return;
    read_layout(*tensor);
    found.global_divides = tensor->global_divides;
    const bool has_own_name = tensor->name == stored.name;
    const bool is_fp4_scheme = is_scheme(rows::Scheme::mx) || is_scheme(rows::Scheme::nvfp4);
    if (has_own_name && (from_ || !is_fp4_scheme || rows::has(given_, "group") ||
                         tensor->elements.dtype == stored.dtype)) {
      return;
    }
    if (tensor->packing == checkpoint::Packing::compressed_tensors &&
        std::ranges::count(keys_, "zero_point") == 0) {
      reject(
          "tensor '{}' holds integers with an offset, which is its zero point: leave out "
          "zero_point=",
          stored.name);
    }
    const checkpoint::QuantizedTensor plain = unpack(*tensor);
    found.x = request_.read_as(plain.elements, from_);
    found.x.name = plain.name;
    found.is_transposed = plain.is_transposed;
    for (const auto& [key, operand] : {std::pair("scale", std::optional(plain.scale)),
                                       {"zero_point", plain.zero_point},
                                       {"global_scale", plain.global_scale}}) {
      if (operand && std::ranges::count(keys_, key) > 0) found.operands[key] = *operand;
    }
    for (const StoredTensor* part : std::span(plain.parts).subspan(1)) {
      found.used.insert(part->name);
    }
  }

  [[nodiscard]] Candidate candidate(const StoredTensor& stored) const {
    Candidate found{request_.read_as(stored, from_)};
    for (const std::string& key : keys_) {
      const StoredTensor* tensor =
          is_wanted(key, stored.name) ? find_operand(stored.name, key) : nullptr;
      if (tensor == nullptr) continue;
      found.operands[key] = *tensor;
      found.used.insert(tensor->name);
    }
    if (takes_quantized_) read_foreign_layout(stored, found);
    return found;
  }

  [[nodiscard]] bool suits(const Candidate& candidate) const {
    const StoredTensor& x = candidate.x;
    if (!x.dtype || (from_ && x.dtype != from_)) return false;
    if (!takes_quantized_) return from_ || runtime::is_float(*x.dtype);
    if (candidate.operands.contains("scale")) return may_be_quantized(x);
    return rows::is_scalar(given_, "scale") && (from_ || (may_be_quantized(x) && x.bits <= 16));
  }

  void warn_of_guesses(const std::map<std::string, Candidate>& chosen) const {
    std::vector<std::string> transposed;
    std::vector<std::string> divided;
    std::vector<std::string> words;
    for (const auto& [name, each] : chosen) {
      if (!from_ && each.x.dtype == Dtype::i32 && name.ends_with(".weight")) words.push_back(name);
      if (each.is_transposed) transposed.push_back(each.x.name);
      if (each.global_divides && name == each.x.name && !rows::has(given_, "global_divides")) {
        divided.push_back(name);
      }
    }
    if (!words.empty()) {
      request_.warn(
          fmt::format("{} is taken for 32-bit integers: if they are packed, use 'wavecast convert'",
                      list_some(words)));
    }
    if (!transposed.empty()) {
      request_.warn(fmt::format(
          "transformers expects the last two axes of {} swapped, as 'wavecast convert' writes them",
          list_some(transposed)));
    }
    if (!divided.empty()) {
      request_.warn(
          fmt::format("the global scale of {} is above 1, so it is taken to divide, as "
                      "compressed-tensors' does; "
                      "global_divides= decides that",
                      list_some(divided)));
    }
  }

  [[nodiscard]] bool is_shard_of_quantized_model() const {
    return request_.checkpoint && request_.checkpoint->is_sharded() && !from_ &&
           std::ranges::any_of(request_.checkpoint->names(), checkpoint::is_weight_scale_name);
  }

  [[nodiscard]] std::vector<RunStep> on_each_tensor() const {
    const std::vector<StoredTensor>& tensors = request_.file.contents().tensors;
    std::vector<RunStep> steps;
    std::set<std::string> used;
    std::map<std::string, Candidate> chosen;
    for (const StoredTensor& stored : tensors) {
      const Candidate each = candidate(stored);
      if (!suits(each)) continue;
      chosen[stored.name] = each;
      used.insert(each.used.begin(), each.used.end());
    }
    for (const StoredTensor& stored : tensors) {
      if (chosen.contains(stored.name) && !used.contains(stored.name)) {
        steps.push_back(step(chosen.at(stored.name)));
      } else if (!takes_quantized_ || !used.contains(stored.name)) {
        steps.push_back(RunStep::copy(stored));
      }
    }
    warn_of_guesses(chosen);
    // Not every shard of a quantised model has something to dequantise.
    if (!chosen.empty() || (takes_quantized_ && is_shard_of_quantized_model())) return steps;
    const auto is_from = [&](const StoredTensor& tensor) {
      return request_.read_as(tensor, from_).dtype == from_;
    };
    if (!takes_quantized_ || (from_ && std::ranges::none_of(tensors, is_from))) {
      request_.fail_with_no_input(from_);
    }
    fail(WAVECAST_IO_ERROR,
         "{} has no {} tensor NAME with its scales in NAME_scale; for one scale, give its "
         "value, as in scheme=tensor scale=0.5",
         request_.path, from_ ? runtime::name_of(*from_) : "quantised");
  }

  // The given keys, completed with the formats of the tensors that were found. Adds those to
  // `inputs`.
  [[nodiscard]] Spec spec_for(const Candidate& candidate, Operands& inputs) const {
    const StoredTensor& x = candidate.x;
    const Operands& operands = candidate.operands;
    Spec spec = given_;
    if (takes_quantized_) apply_scale_record(request_, x.name, spec);
    if (candidate.global_divides && !rows::has(spec, "global_divides") &&
        operands.contains("global_scale")) {
      rows::set(spec, "global_divides", true);
    }
    rows::set(spec, "from", x.dtype.value_or(Dtype{}));
    std::vector all{x};
    for (const std::string& key : keys_) {
      if (operands.contains(key)) {
        StoredTensor tensor = operands.at(key);
        // Most checkpoints hold MX's scales as plain bytes.
        if (key == "scale" && is_scheme(rows::Scheme::mx) && tensor.dtype == Dtype::u8) {
          tensor.dtype = Dtype::e8m0;
        }
        inputs[key] = all.emplace_back(request_.input(tensor, rows::operand_format(given_, key)));
        rows::set(spec, key, inputs[key].dtype.value_or(Dtype{}));
      } else if (!is_needed(key) && (key == "weight" || key == "bias")) {
        rows::set(spec, key, Presence::none);
      }
    }
    request_.set_packing(spec, all);
    return runtime::complete(spec);
  }

  [[nodiscard]] RunStep step(Candidate candidate) const {
    const StoredTensor& x = candidate.x;
    // Without a scheme, a tensor that happens to be called "scale" is no operand.
    std::erase_if(candidate.operands, [&](const auto& operand) {
      return !rows::has(given_, "scheme") && !rows::has(given_, operand.first) &&
             std::ranges::count(rows::kFusionKeys, operand.first, &runtime::Key::name) > 0;
    });
    if (takes_quantized_ && !from_ && x.dtype == Dtype::u8 &&
        (is_scheme(rows::Scheme::mx) || is_scheme(rows::Scheme::nvfp4))) {
      fail(WAVECAST_IO_ERROR,
           "tensor '{}' is u8: say what its bytes hold, as in from=e2m1 from_packed=true", x.name);
    }
    Operands found{{"x", x}};
    const Spec spec = spec_for(candidate, found);
    std::vector<StoredTensor> inputs;
    const runtime::Signature signature = spec.op().signature(spec);
    for (const runtime::TensorParameter& parameter : signature.inputs) {
      if (!found.contains(parameter.name)) {
        fail(
            WAVECAST_IO_ERROR, "{} has no tensor named {}'{}_{}'{}", request_.path,
            x.name == "x" ? fmt::format("'{}' or ", parameter.name) : "", x.name, parameter.name,
            parameter.name == "global_scale" ? ": give its value, or global_scale=none for 1" : "");
      }
      inputs.push_back(found.at(parameter.name));
    }
    return RunStep::launch(spec, std::move(inputs), x.name);
  }

  const RunRequest& request_;
  const Spec& given_;
  bool takes_quantized_;  // whether x holds quantised elements, which its scales go with
  std::optional<Dtype> from_;
  std::vector<std::string> keys_;  // of the operands that may be tensors
};

}  // namespace

std::vector<RunStep> plan_rows(const RunRequest& request) { return RowPlanner(request).plan(); }

}  // namespace wavecast::cli
