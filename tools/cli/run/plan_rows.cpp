// `run` for the row ops. If the file has a tensor named like an operand, such as "weight", the op
// runs once, on "x". Otherwise it runs on each tensor that suits it.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "runtime/rows/quantization.h"
#include "tools/cli/run/plan.h"

namespace wavecast::cli {
namespace {

using checkpoint::StoredTensor;
using runtime::Presence;
using runtime::Spec;
namespace rows = runtime::rows;

// The tensors that were found for an op's operand keys, by key.
using Operands = std::map<std::string, const StoredTensor*>;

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
    Operands operands = operands_of("x");
    for (const std::string& key : keys_) {
      if (const StoredTensor* tensor = request_.file.find(key)) operands[key] = tensor;
    }
    return {step(request_.input(*x, from_), operands)};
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

  // The operands of tensor NAME, which are called NAME_scale and so on. DeepSeek's NAME_scale_inv
  // and ModelOpt's NAME_scale_2 are found too.
  [[nodiscard]] Operands operands_of(const std::string& name) const {
    Operands operands;
    for (const std::string& key : keys_) {
      const bool is_wanted = takes_quantized_ || is_needed(key) ||
                             (key == "zero_point" && is_needed("scale")) ||
                             (name == "x" && !is_scale_key(key));
      if (!is_wanted) continue;
      const char* const other_suffix = key == "scale"          ? "_scale_inv"
                                       : key == "global_scale" ? "_scale_2"
                                                               : "";
      const StoredTensor* tensor = request_.file.find(fmt::format("{}_{}", name, key));
      if (tensor == nullptr && *other_suffix != '\0') {
        tensor = request_.file.find(name + other_suffix);
      }
      if (tensor != nullptr) operands[key] = tensor;
    }
    return operands;
  }

  [[nodiscard]] bool suits(const StoredTensor& tensor, const Operands& operands) const {
    if (!tensor.dtype || (from_ && tensor.dtype != from_)) return false;
    if (!takes_quantized_) return from_ || runtime::is_float(*tensor.dtype);
    const int bits = runtime::format_of(*tensor.dtype).bits;
    const bool is_narrow = tensor.dtype != Dtype::boolean && tensor.dtype != Dtype::e8m0 &&
                           bits <= (runtime::is_float(*tensor.dtype) ? 8 : 16);
    return operands.contains("scale") ? is_narrow || tensor.dtype == Dtype::i32
                                      : rows::is_scalar(given_, "scale") && (from_ || is_narrow);
  }

  [[nodiscard]] std::vector<RunStep> on_each_tensor() const {
    const std::vector<StoredTensor>& tensors = request_.file.contents().tensors;
    std::vector<RunStep> steps;
    std::set<const StoredTensor*> used;
    std::map<const StoredTensor*, Operands> chosen;
    for (const StoredTensor& stored : tensors) {
      const Operands operands = operands_of(stored.name);
      if (!suits(request_.read_as(stored, from_), operands)) continue;
      chosen[&stored] = operands;
      for (const auto& [key, tensor] : operands) used.insert(tensor);
    }
    for (const StoredTensor& stored : tensors) {
      if (chosen.contains(&stored) && !used.contains(&stored)) {
        steps.push_back(step(request_.read_as(stored, from_), chosen.at(&stored)));
      } else if (!takes_quantized_ || !used.contains(&stored)) {
        steps.push_back(RunStep::copy(stored));
      }
    }
    if (!chosen.empty()) return steps;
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
  [[nodiscard]] Spec spec_for(const StoredTensor& x, const Operands& operands,
                              std::map<std::string, StoredTensor>& inputs) const {
    Spec spec = given_;
    rows::set(spec, "from", x.dtype.value_or(Dtype{}));
    std::vector all{x};
    for (const std::string& key : keys_) {
      if (operands.contains(key)) {
        StoredTensor tensor = *operands.at(key);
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

  [[nodiscard]] RunStep step(const StoredTensor& x, Operands operands) const {
    // Without a scheme, a tensor that happens to be called "scale" is no operand.
    std::erase_if(operands, [&](const auto& operand) {
      return !rows::has(given_, "scheme") && !rows::has(given_, operand.first) &&
             std::ranges::count(rows::kFusionKeys, operand.first, &runtime::Key::name) > 0;
    });
    if (takes_quantized_ && !from_ && x.dtype == Dtype::u8 &&
        (is_scheme(rows::Scheme::mx) || is_scheme(rows::Scheme::nvfp4))) {
      fail(WAVECAST_IO_ERROR,
           "tensor '{}' is u8: say what its bytes hold, as in from=e2m1 from_packed=true", x.name);
    }
    std::map<std::string, StoredTensor> found{{"x", x}};
    const Spec spec = spec_for(x, operands, found);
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
