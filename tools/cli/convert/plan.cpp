#include "tools/cli/convert/plan.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/size.h"
#include "base/text.h"
#include "tools/checkpoint/json_file.h"
#include "tools/checkpoint/scale_record.h"
#include "tools/cli/convert/model_config.h"
#include "tools/cli/fnuz_plan.h"

namespace wavecast::cli::convert {
namespace {

// Decides which layers to quantise, and what becomes of the other tensors.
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
      if (plan_.encoding.quantizes() && !ignores_all_experts(tensor))
        weights = splitter.split(tensor);
      if (weights.empty()) weights.push_back(whole_weight(tensor));
      for (Weight& weight : weights) plan_.steps.push_back(step_for(std::move(weight)));
    }
    if (!include_.unused().empty()) {
      reject("--include {} matches no tensor; --dry-run lists them", list_some(include_.unused()));
    }
    warn_of("--ignore matches no tensor with {}", ignore_.unused());
    warn_of(
        "these experts are stored in a way that convert cannot split, and are not quantised: {}",
        unsplit_);
    std::erase_if(ignored_,
                  [&](const std::string& layer) { return !chosen_.contains(fused_name(layer)); });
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
    const bool is_included = include_.match(weight.name);
    const bool is_ignored =
        ignore_.match(weight.name) || (weight.is_part && ignore_.match(weight.source->name));
    if (!is_included && !is_quantized_by_default(kind)) return false;
    if (!weight.source->holds_reals() || !is_layer_weight(weight.name, weight.shape)) {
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
    chosen_.insert(fused_name(layer_name(weight.name)));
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
    if (encoding.quantizes() && is_chosen(weight, kind))
      return {std::move(weight), kind, Action::quantize};
    const SourceTensor& source = *weight.source;
    Dtype format = source.quantized ? model_.float_format : source.elements.dtype.value_or(Dtype{});
    if (!encoding.quantizes() && (is_cast(weight) || source.quantized))
      format = encoding.format.element;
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
  std::set<std::string> chosen_;  // by fused_name
  std::vector<std::string> ignored_;
  std::vector<std::string> unsplit_;
};

// The global scale as compressed-tensors stores it, which divides.
float global_divisor(const Matrix& matrix) {
  const std::optional<checkpoint::QuantizedTensor>& quantized = matrix.source->quantized;
  if (!quantized || !quantized->global_scale) return 1;
  const StoredTensor& global = *quantized->global_scale;
  const float value = checkpoint::read_f32(global, global.count() == 1 ? 0 : matrix.index);
  return quantized->global_divides ? value : 1 / value;
}

bool can_keep_codes(const Encoding& encoding, const Weight& weight) {
  const Matrix& matrix = weight.matrices[0];
  const int64_t block_rows = encoding.format.block.rows;
  const bool starts_a_block = matrix.first_row % block_rows == 0;
  return encoding.is_format_of(*weight.source) && matrix.is_contiguous() && starts_a_block &&
         !(weight.is_part && encoding.is_asymmetric);
}

// Points the step's outputs at the source's own codes and scales.
void keep_codes(const Encoding& encoding, Step& step, const checkpoint::QuantizedTensor& source) {
  const Matrix& matrix = step.weight.matrices[0];
  const auto point = [&](StoredTensor& output, const StoredTensor& stored, int64_t block_rows) {
    const uint64_t per_matrix = stored.bytes.size() / matrix.source->matrices();
    const uint64_t per_row = output.byte_count() / output.shape[0];
    output.bytes = stored.bytes.substr(
        matrix.index * per_matrix + matrix.first_row / block_rows * per_row, output.byte_count());
  };
  StoredTensor& scale = step.outputs[1];
  if (scale.bits > 8)
    std::tie(scale.dtype, scale.bits) = std::pair(source.scale.dtype, source.scale.bits);
  point(step.outputs[0], source.elements, 1);
  point(scale, source.scale, encoding.format.block.rows);
  if (source.zero_point) step.outputs[2].bytes = source.zero_point->bytes;
  if (encoding.has_global_scale()) {
    const float divisor = global_divisor(matrix);
    step.outputs[2].own({reinterpret_cast<const char*>(&divisor), sizeof(divisor)});
  }
  step.action = encoding.is_fnuz ? Action::to_fnuz : Action::relabel;
  if (encoding.is_fnuz) check_can_double(scale);
  // Bytes that do not fill the outputs would shift every later tensor.
  for (const StoredTensor& output : step.outputs) {
    if (output.bytes.size() == output.byte_count()) continue;
    fail(WAVECAST_IO_ERROR, "tensor '{}' has scales or zero points of the wrong size", source.name);
  }
}

void plan_quantizing(Plan& plan) {
  Encoding& encoding = plan.encoding;
  std::set<int64_t> widths;
  for (Step& step : plan.steps) {
    if (step.action != Action::quantize) continue;
    plan.fused[fused_name(layer_name(step.weight.name))].push_back(&step);
    widths.insert(step.weight.shape[1]);
  }
  if (widths.empty()) {
    fail(WAVECAST_IO_ERROR,
         "{} has no linear layer to quantise: see what --ignore leaves, and name any other layer "
         "with --include",
         plan.model.folder.string());
  }
  if (const std::string warning = encoding.fit_to(plan.model, widths); !warning.empty())
    plan.warnings.push_back(warning);

  const auto is_routed_expert = [](const Step& step) {
    return step.action == Action::quantize &&
           step.weight.name.find(".experts.") != std::string::npos;
  };
  if (!encoding.suits_transformers_experts() && std::ranges::any_of(plan.steps, is_routed_expert)) {
    plan.warnings.push_back(
        fmt::format("transformers 5.27 {} experts in this format, whoever wrote them: for "
                    "transformers, choose fp8, mxfp4 or symmetric int4",
                    encoding.has_global_scale() ? "silently misreads" : "cannot load"));
  }

  std::vector<std::string> misfits;
  for (const auto& [name, steps] : plan.fused) {
    const float divisor = global_divisor(steps[0]->weight.matrices[0]);
    const bool keeps_codes = std::ranges::all_of(steps, [&](const Step* step) {
      return can_keep_codes(encoding, step->weight) &&
             global_divisor(step->weight.matrices[0]) == divisor;
    });
    for (Step* step : steps) {
      const Weight& weight = step->weight;
      if (weight.shape[1] % encoding.width_multiple() != 0)
        misfits.push_back(layer_name(weight.name));
      step->outputs =
          encoding.tensors_of(layer_name(weight.name), weight.shape[0], weight.shape[1]);
      if (keeps_codes && misfits.empty() && weight.source->quantized)
        keep_codes(encoding, *step, *weight.source->quantized);
    }
  }
  if (!misfits.empty()) {
    fail(WAVECAST_IO_ERROR,
         "{} needs a layer's input width to be a multiple of {}, which it is not for {}: leave "
         "such layers with --ignore",
         encoding.format.name, encoding.width_multiple(), list_some(misfits));
  }
}

nlohmann::json quantization_config(const Plan& plan) {
  std::vector<std::string> targets{"Linear"};
  std::vector<std::string> quantized;
  std::vector<std::string> left;
  for (const Step& step : plan.steps) {
    const std::string layer = layer_name(step.weight.name);
    if (step.outputs.size() > 1) {
      quantized.push_back(layer);
      if (step.kind == LayerKind::embedding || step.kind == LayerKind::head)
        targets.push_back(layer);
    } else if (is_layer_weight(step.weight.name, step.weight.shape)) {
      left.push_back(layer);
    } else if (step.kind == LayerKind::expert) {
      // Engines look up stacked experts under the names that they would have if they were split.
      const std::string parent = layer.substr(0, layer.rfind('.'));
      for (const char* part : {"", ".0.gate_proj", ".0.up_proj", ".0.down_proj"})
        left.push_back(parent + part);
    }
  }
  return plan.encoding.quantization_config(targets, ignore_list(plan.model, left, quantized));
}

void plan_fnuz(Plan& plan) {
  FnuzPlan fnuz(plan.model.checkpoint, true);
  bool has_elements = false;
  for (const SourceTensor& tensor : plan.model.tensors) {
    StoredTensor output = tensor.elements;
    if (output.dtype == Dtype::e4m3fnuz) {
      fail(WAVECAST_IO_ERROR,
           "tensor '{}' is e4m3fnuz already, so its scales would be doubled twice", tensor.name);
    }
    const Action action = fnuz.changes(*tensor.file, output) ? Action::to_fnuz : Action::copy;
    if (FnuzPlan::holds_elements(output)) {
      output.dtype = Dtype::e4m3fnuz;
      has_elements = true;
    }
    plan.steps.push_back({whole_weight(tensor),
                          classify(plan.model, tensor.name, tensor.shape()),
                          action,
                          {output}});
  }
  if (!has_elements) {
    fail(WAVECAST_IO_ERROR, "{} has no e4m3fn weights: to quantise it too, add --to fp8",
         plan.model.folder.string());
  }
  if (const std::string warning = fnuz.warning(); !warning.empty())
    plan.warnings.push_back(warning);
}

checkpoint::FileLayout lay_out_shard(std::span<const Step> steps, bool keeps_records) {
  checkpoint::Contents contents{.metadata = steps[0].weight.source->file->contents().metadata};
  std::erase_if(contents.metadata, [&](const auto& entry) {
    return !keeps_records && entry.first.starts_with(checkpoint::scale_record_name(""));
  });
  contents.metadata.emplace("format", "pt");
  for (const Step& step : steps)
    contents.tensors.insert(contents.tensors.end(), step.outputs.begin(), step.outputs.end());
  return {checkpoint::Container::safetensors, std::move(contents)};
}

// Keeps the source's shards, but cuts one that would be too large.
std::vector<Shard> cut_shards(std::span<const Step> steps, uint64_t max_size, bool keeps_records) {
  std::vector<Shard> shards;
  while (!steps.empty()) {
    size_t count = 1;
    for (uint64_t size = steps[0].bytes(); count < steps.size(); ++count) {
      size += steps[count].bytes();
      if (size > max_size || steps[count].weight.source->file != steps[0].weight.source->file)
        break;
    }
    shards.push_back(
        {.steps = steps.first(count), .layout = lay_out_shard(steps.first(count), keeps_records)});
    steps = steps.subspan(count);
  }
  for (size_t i = 0; i < shards.size(); ++i) {
    shards[i].name = shards.size() == 1
                         ? "model.safetensors"
                         : fmt::format("model-{:05}-of-{:05}.safetensors", i + 1, shards.size());
  }
  return shards;
}

void check_output_names(const std::vector<Step>& steps) {
  std::set<std::string_view> names;
  for (const Step& step : steps) {
    for (const StoredTensor& output : step.outputs) {
      if (names.insert(output.name).second) continue;
      fail(WAVECAST_IO_ERROR, "the converted model would have two tensors named '{}'", output.name);
    }
  }
}

}  // namespace

uint64_t Step::bytes() const {
  uint64_t total = 0;
  for (const StoredTensor& output : outputs) total += output.byte_count();
  return total;
}

Plan::Plan(const SourceModel& model, Encoding encoding, const ConvertOptions& options)
    : model(model), encoding(std::move(encoding)) {
  const uint64_t max_shard_size = parse_size(options.max_shard_size).value_or(0);
  if (max_shard_size == 0)
    reject("--max-shard-size is '{}': give a size such as 5GB", options.max_shard_size);
  if (options.to.empty()) {
    plan_fnuz(*this);
    config_text = read_file(model.folder / kConfigName);
  } else {
    StepChooser(*this, options).choose();
    const bool quantizes = this->encoding.quantizes();
    if (quantizes) plan_quantizing(*this);
    nlohmann::json config =
        with_quantization(model.config, quantizes ? quantization_config(*this) : nlohmann::json());
    if (!quantizes) set_float(config, this->encoding.format.element);
    config_text = checkpoint::json_text(config);
  }
  if (!model.dropped.empty()) {
    warnings.push_back("left out, since they were calibrated for the source's format: " +
                       list_some(model.dropped));
  }
  check_output_names(steps);
  shards = cut_shards(steps, max_shard_size, options.to.empty());
}

}  // namespace wavecast::cli::convert
