#include "tools/cli/convert/plan.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/size.h"
#include "base/text.h"
#include "tools/checkpoint/json_file.h"
#include "tools/checkpoint/scale_record.h"
#include "tools/cli/convert/model_config.h"
#include "tools/cli/convert/relabel.h"
#include "tools/cli/convert/step_choice.h"
#include "tools/cli/fnuz_plan.h"

namespace wavecast::cli::convert {
namespace {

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
  if (const std::string warning = encoding.fit_to(plan.model, widths); !warning.empty()) {
    plan.warnings.push_back(warning);
  }

  std::vector<std::string> misfits;
  for (Step& step : plan.steps) {
    if (step.action != Action::quantize) continue;
    const Weight& weight = step.weight;
    if (weight.shape[1] % encoding.width_multiple() != 0) {
      misfits.push_back(layer_name(weight.name));
    }
    step.outputs = encoding.tensors_of(layer_name(weight.name), weight.shape[0], weight.shape[1]);
  }
  if (!misfits.empty()) {
    fail(WAVECAST_IO_ERROR,
         "{} needs a layer's input width to be a multiple of {}, which it is not for {}: leave "
         "such layers with --ignore",
         encoding.format.name, encoding.width_multiple(), list_some(misfits));
  }
  for (const auto& [name, steps] : plan.fused) relabel_if_possible(encoding, steps);
}

// What loaders are known to make of experts that are separate layers. Empty if they load.
std::string experts_warning(const Plan& plan) {
  const auto is_separate_expert = [](const Step& step) {
    return step.weight.shape.size() == 2 &&
           step.weight.name.find(".experts.") != std::string::npos &&
           step.weight.name.ends_with(".weight");
  };
  const auto expert = std::ranges::find_if(plan.steps, is_separate_expert);
  if (expert == plan.steps.end()) return "";
  const std::string type = plan.model.model_type();
  const bool is_quantized = expert->outputs.size() > 1;
  if (type == "gpt_oss" || type.starts_with("gemma4") || type.starts_with("qwen3_vl_moe") ||
      (type.starts_with("llama4") && !plan.encoding.quantizes())) {
    return fmt::format(
        "transformers 5.27{} loads {}'s experts only if they are stacked, and the result has a "
        "layer for each{}",
        type == "gpt_oss" ? ", like vLLM 0.36," : "", type,
        expert->weight.is_part ? ": '--ignore experts' keeps them stacked, in plain floats" : "");
  }
  const std::string_view name = plan.encoding.format.name;
  if (!is_quantized || type.starts_with("llama4") ||
      (!plan.encoding.is_asymmetric && (name == "fp8" || name == "mxfp4" || name == "int4"))) {
    return "";
  }
  return fmt::format(
      "transformers 5.27 {} experts in this format, whoever wrote them: for transformers, choose "
      "fp8, mxfp4 or symmetric int4",
      name == "nvfp4" ? "silently misreads" : "cannot load");
}

nlohmann::json quantization_config(const Plan& plan) {
  std::vector<std::string> targets{"Linear"};
  std::vector<std::string> quantized;
  std::vector<std::string> left;
  for (const Step& step : plan.steps) {
    const std::string layer = layer_name(step.weight.name);
    if (step.outputs.size() > 1) {
      quantized.push_back(layer);
      if (step.kind == LayerKind::embedding || step.kind == LayerKind::head) {
        targets.push_back(layer);
      }
    } else if (is_layer_weight(step.weight.name, step.weight.shape)) {
      left.push_back(layer);
    } else if (step.kind == LayerKind::expert) {
      // Engines look up stacked experts under the names that they would have if they were split.
      const std::string parent = layer.substr(0, layer.rfind('.'));
      for (const char* part : {"", ".0.gate_proj", ".0.up_proj", ".0.down_proj"}) {
        left.push_back(parent + part);
      }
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
  if (const std::string warning = fnuz.warning(); !warning.empty()) {
    plan.warnings.push_back(warning);
  }
}

checkpoint::FileLayout lay_out_shard(std::span<const Step> steps, bool keeps_records) {
  checkpoint::Contents contents{.metadata = steps[0].weight.source->file->contents().metadata};
  std::erase_if(contents.metadata, [&](const auto& entry) {
    return !keeps_records && entry.first.starts_with(checkpoint::scale_record_name(""));
  });
  contents.metadata.emplace("format", "pt");
  for (const Step& step : steps) {
    contents.tensors.insert(contents.tensors.end(), step.outputs.begin(), step.outputs.end());
  }
  return {checkpoint::Container::safetensors, std::move(contents)};
}

// Keeps the source's shards, but cuts one that would be too large.
std::vector<Shard> cut_shards(std::span<const Step> steps, uint64_t max_size, bool keeps_records) {
  std::vector<Shard> shards;
  while (!steps.empty()) {
    size_t count = 1;
    for (uint64_t size = steps[0].bytes(); count < steps.size(); ++count) {
      size += steps[count].bytes();
      if (size > max_size || steps[count].weight.source->file != steps[0].weight.source->file) {
        break;
      }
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
  if (max_shard_size == 0) {
    reject("--max-shard-size is '{}': give a size such as 5GB", options.max_shard_size);
  }
  if (options.to.empty()) {
    plan_fnuz(*this);
    config_text = read_file(model.folder / kConfigName);
  } else {
    choose_steps(*this, options);
    const bool quantizes = this->encoding.quantizes();
    if (quantizes) plan_quantizing(*this);
    nlohmann::json config =
        with_quantization(model.config, quantizes ? quantization_config(*this) : nlohmann::json());
    if (!quantizes) set_float(config, this->encoding.format.element);
    config_text = checkpoint::json_text(config);
    if (const std::string warning = experts_warning(*this); !warning.empty()) {
      warnings.push_back(warning);
    }
  }
  if (!model.dropped.empty()) {
    warnings.push_back("left out, since they were calibrated for the source's format: " +
                       list_some(model.dropped));
  }
  check_output_names(steps);
  shards = cut_shards(steps, max_shard_size, options.to.empty());
}

}  // namespace wavecast::cli::convert
