#include "tools/cli/convert/step_choice.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/text.h"
#include "tools/cli/convert/model_config.h"

namespace wavecast::cli::convert {
namespace {

// Engines load all of a layer's experts as one, besides the layers that they fuse.
std::string loaded_together(const std::string& layer) {
  const size_t experts = layer.find(".experts.");
  return experts == std::string::npos ? fused_name(layer) : layer.substr(0, experts) + ".experts";
}

class StepChooser {
 public:
  StepChooser(Plan& plan, const ConvertOptions& options)
      : plan_(plan),
        model_(plan.model),
        ignore_("--ignore", options.ignore),
        include_("--include", options.include) {}

  void choose() {
    const ExpertSplitter splitter(model_);
    for (const SourceTensor& tensor : model_.tensors) {
      std::vector<Weight> weights;
      if (plan_.encoding.quantizes() && !ignores_all_experts(tensor)) {
        weights = splitter.split(tensor);
      }
      if (weights.empty()) weights.push_back(whole_weight(tensor));
      for (Weight& weight : weights) plan_.steps.push_back(step_for(std::move(weight)));
    }
    if (!include_.unused().empty()) {
      reject("--include {} matches no tensor that could be converted; --dry-run lists them",
             list_some(include_.unused()));
    }
    warn_of("--ignore matches no tensor with {}", ignore_.unused());
    warn_of(
        "these experts are stored in a way that convert cannot split, and are not quantised: {}",
        unsplit_);
    std::erase_if(ignored_, [&](const std::string& layer) {
      return !chosen_.contains(loaded_together(layer));
    });
    warn_of(
        "engines fuse these ignored layers with ones that are quantised, and may refuse the mix: "
        "{}",
        ignored_);
  }

 private:
  void warn_of(fmt::format_string<std::string> message, const std::vector<std::string>& names) {
    if (!names.empty()) plan_.warnings.push_back(fmt::format(message, list_some(names)));
  }

  // A layer's stacked weights and biases are split together, or not at all.
  bool ignores_all_experts(const SourceTensor& tensor) {
    const size_t at = tensor.name.rfind("experts.");
    if (at == std::string::npos) return false;
    const std::string parent = tensor.name.substr(0, at) + "experts.";
    return ignore_.match(parent + "gate_up_proj") && ignore_.match(parent + "down_proj");
  }

  bool is_chosen(const Weight& weight, LayerKind kind) {
    const bool is_layer =
        weight.source->holds_reals() && is_layer_weight(weight.name, weight.shape);
    const bool is_included = is_layer && include_.match(weight.name);
    const bool is_ignored =
        ignore_.match(weight.name) || (weight.is_part && ignore_.match(weight.source->name));
    if (!is_included && !is_quantized_by_default(kind)) return false;
    if (!is_layer) {
      if (kind == LayerKind::expert && !is_ignored) unsplit_.push_back(weight.name);
      return false;
    }
    if (is_ignored) {
      ignored_.push_back(layer_name(weight.name));
      return false;
    }
    if ((kind == LayerKind::embedding || kind == LayerKind::head) && has_tied_head()) {
      reject(
          "--include matches '{}', but the model's head and embedding are one tensor, which "
          "engines cannot load quantised",
          weight.name);
    }
    chosen_.insert(loaded_together(layer_name(weight.name)));
    return true;
  }

  [[nodiscard]] bool has_tied_head() const {
    const nlohmann::json tied = find_setting(model_.config, {"tie_word_embeddings"});
    if (tied.is_boolean()) return tied;
    return std::ranges::none_of(model_.tensors, [&](const SourceTensor& tensor) {
      return classify(model_, tensor.name, tensor.shape()) == LayerKind::head;
    });
  }

  // A tensor that is wider than most of its model, such as a router's bias, needs its precision.
  bool is_cast(const Weight& weight) {
    const StoredTensor& stored = weight.source->elements;
    const bool is_included = include_.match(weight.name);
    return !ignore_.match(weight.name) && weight.source->holds_reals() &&
           stored.dtype != plan_.encoding.format.element &&
           (is_included || stored.bits <= runtime::format_of(model_.commonest_float).bits);
  }

  Step step_for(Weight weight) {
    const LayerKind kind = classify(model_, weight.name, weight.shape);
    const Encoding& encoding = plan_.encoding;
    if (encoding.quantizes() && is_chosen(weight, kind)) {
      return {std::move(weight), kind, Action::quantize};
    }
    const SourceTensor& source = *weight.source;
    Dtype format = source.quantized ? model_.float_format : source.elements.dtype.value_or(Dtype{});
    if (!encoding.quantizes() && (is_cast(weight) || source.quantized)) {
      format = encoding.format.element;
    }
    if (!weight.is_part && (!source.elements.dtype || format == source.elements.dtype)) {
      return {std::move(weight), kind, Action::copy, {source.elements}};
    }
    StoredTensor output{.name = weight.name,
                        .dtype = format,
                        .bits = runtime::format_of(format).bits,
                        .shape = weight.shape};
    return {std::move(weight), kind, Action::cast, {std::move(output)}};
  }

  Plan& plan_;
  const SourceModel& model_;
  LayerPatterns ignore_;
  LayerPatterns include_;
  std::set<std::string> chosen_;  // by loaded_together
  std::vector<std::string> ignored_;
  std::vector<std::string> unsplit_;
};

}  // namespace

void choose_steps(Plan& plan, const ConvertOptions& options) {
  StepChooser(plan, options).choose();
}

}  // namespace wavecast::cli::convert
