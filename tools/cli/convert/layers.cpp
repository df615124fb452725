#include "tools/cli/convert/layers.h"

#include <fnmatch.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>

#include "base/error.h"
#include "base/text.h"
#include "tools/cli/convert/model_config.h"

namespace wavecast::cli::convert {
namespace {

constexpr auto kKindNames =
    std::to_array<std::string_view>({"attention", "mlp", "expert", "linear", "embedding", "head",
                                     "router", "auxiliary", "tower", "norm", "other"});

struct KindRule {
  LayerKind kind;
  std::string_view globs;  // for the layer's name in lower case, with a dot before and after it
};

// The first match wins.
constexpr auto kKindRules = std::to_array<KindRule>({
    {LayerKind::tower,
     "*vision* *.visual* *audio* *speech* *image* *projector* *.connector.* *.resampler.* *.vpm.* "
     "*.vit.* *.aligner.* .mlp1.*"},
    {LayerKind::router, "*.gate. *.gate.wg. *router* *.shared_expert_gate."},
    {LayerKind::head,
     "*.lm_head.* *.head. .output. *.embed_out. *.proj_out. *.classifier.* *.score. .cls.* "
     "*.pooler.* *.qa_outputs. *.output_layer. *.vocab_projector."},
    {LayerKind::embedding,
     "*embed* *_emb. *.wte. *.wpe. *.shared. *relative_attention_bias. *.codebook*"},
    {LayerKind::auxiliary, "*.eh_proj. *.indexer.weights_proj. *.indexer.wk. *.compressor.*"},
    {LayerKind::norm, "*norm. *norm[0-9]. *.ln. *.ln_?. *.ln[0-9]."},
    {LayerKind::expert, "*expert* *moe.*"},
    {LayerKind::attention, "*attn* *attention*"},
    {LayerKind::mlp,
     "*mlp* *ffn* *feed_forward* *.fc[12]. *.intermediate.* *.output.dense. *densereludense*"},
});

// The last parts of the names of layers that vLLM or SGLang fuse, if they have the same parent.
constexpr auto kFusedLayers = std::to_array<std::string_view>({
    " q_proj k_proj v_proj b_proj f_a_proj g_proj q_a_proj kv_a_proj_with_mqa kv_proj ",
    " wq wk wv wq_a wkv wkv_a wkv_a_with_mqa ",
    " query key value q k v ",
    " gate_proj up_proj w1 w3 wi_0 wi_1 ",
    " in_proj_qkv in_proj_z ",
    " in_proj_a in_proj_b ",
});

// Their "linear" layers are transformers' Conv1D, which compressed-tensors does not quantise.
constexpr auto kConv1dModels = std::to_array<std::string_view>(
    {"gpt2", "gpt-sw3", "openai-gpt", "imagegpt", "decision_transformer", "clvp"});

bool matches_glob(const std::string& glob, const std::string& text) {
  return fnmatch(glob.c_str(), text.c_str(), 0) == 0;
}

LayerKind kind_by_name(const std::string& layer) {
  const std::string dotted = "." + lowercase(layer) + ".";
  for (const KindRule& rule : kKindRules) {
    for (const std::string& glob : split(rule.globs, " ")) {
      if (matches_glob(glob, dotted)) return rule.kind;
    }
  }
  return LayerKind::linear;
}

// "a.b.c" gives "c", "b.c" and "a.b.c".
std::vector<std::string_view> endings_of(std::string_view name) {
  std::vector<std::string_view> endings;
  for (size_t at = name.size(); at-- > 0;) {
    if (at == 0 || name[at - 1] == '.') endings.push_back(name.substr(at));
  }
  return endings;
}

}  // namespace

std::string_view name_of(LayerKind kind) { return kKindNames.at(static_cast<size_t>(kind)); }

std::string layer_name(const std::string& name) {
  return name.ends_with(".weight") ? name.substr(0, name.rfind('.')) : name;
}

bool is_layer_weight(const std::string& name, const std::vector<int64_t>& shape) {
  return name.ends_with(".weight") && shape.size() == 2 && shape[0] > 0 && shape[1] > 0;
}

LayerKind classify(const SourceModel& model, const std::string& name,
                   const std::vector<int64_t>& shape) {
  const LayerKind kind = kind_by_name(name.substr(0, name.rfind('.')));
  if (!is_quantized_by_default(kind)) return kind;
  if (!is_layer_weight(name, shape)) {
    return kind == LayerKind::expert && shape.size() == 3 ? kind : LayerKind::other;
  }
  if (kind == LayerKind::linear && find_setting(model.config, {"vocab_size"}) == shape[0]) {
    return LayerKind::embedding;
  }
  return std::ranges::count(kConv1dModels, model.model_type()) > 0 ? LayerKind::other : kind;
}

std::string fused_name(const std::string& layer) {
  const size_t leaf = layer.rfind('.') + 1;
  for (const std::string_view names : kFusedLayers) {
    if (names.find(" " + layer.substr(leaf) + " ") != std::string_view::npos) {
      return layer.substr(0, leaf).append(names);
    }
  }
  return layer;
}

LayerPatterns::LayerPatterns(std::string_view flag, const std::vector<std::string>& texts) {
  for (const std::string& text : texts) {
    if (!text.starts_with("re:")) {
      for (const std::string& glob : split(text, ", ")) patterns_.push_back({glob});
      continue;
    }
    try {
      patterns_.push_back({text, std::regex(text.substr(3))});
    } catch (const std::regex_error& error) {
      reject("{} '{}' is no regular expression: {}", flag, text, error.what());
    }
  }
}

bool LayerPatterns::match(const std::string& name) {
  // std::regex recurses for each character.
  constexpr size_t kLongestName = 1024;
  bool has_match = false;
  for (Pattern& pattern : patterns_) {
    const bool matches =
        pattern.regex ? std::regex_search(layer_name(name).substr(0, kLongestName), *pattern.regex,
                                          std::regex_constants::match_continuous)
                      : matches_glob("*." + pattern.text + ".*", "." + name + ".");
    pattern.is_used |= matches;
    has_match |= matches;
  }
  return has_match;
}

std::vector<std::string> LayerPatterns::unused() const {
  std::vector<std::string> texts;
  for (const Pattern& pattern : patterns_) {
    if (!pattern.is_used) texts.push_back(pattern.text);
  }
  return texts;
}

// transformers renames the leading parts of names as it loads some models, so each layer is listed
// by its name, and by the shortest ending that no quantised layer shares.
std::vector<std::string> ignore_list(const SourceModel& model, const std::vector<std::string>& left,
                                     const std::vector<std::string>& quantized) {
  std::set<std::string_view> taken;
  for (const std::string& layer : quantized) {
    for (const std::string_view ending : endings_of(layer)) taken.insert(ending);
  }
  std::set<std::string> names(left.begin(), left.end());
  // A head that is tied to the embedding has no tensor in the checkpoint.
  std::vector<std::string> heads{"lm_head"};
  if (find_setting(model.config, {"architectures"}).dump().find("CausalLM") == std::string::npos) {
    heads.insert(heads.end(),
                 {"proj_out", "vocab_projector", "lm_head.decoder", "predictions.decoder"});
  }
  std::ranges::copy_if(heads, std::inserter(names, names.end()),
                       [&](const std::string& head) { return !taken.contains(head); });

  std::set<std::string> patterns;
  for (const std::string& name : names) {
    const std::vector<std::string_view> endings = endings_of(name);
    const auto own = std::ranges::find_if(endings, [&](std::string_view each) {
      return !taken.contains(each) && identifier_length(each) > 0;
    });
    if (own == endings.end()) continue;
    patterns.insert(
        fmt::format(R"(re:(.*\.)?{}$)", boost::replace_all_copy(std::string(*own), ".", R"(\.)")));
  }
  // It also renames the last parts of these.
  for (const auto& renamed : {std::pair(".gate", "router"), {".compressor.", "compressor"}}) {
    const auto has_part = [&](const std::string& name) {
      return name.find(renamed.first) != std::string::npos;
    };
    if (std::ranges::any_of(left, has_part) &&
        std::ranges::none_of(quantized, [&](const std::string& name) {
          return name.find(renamed.second) != std::string::npos;
        })) {
      patterns.insert(fmt::format("re:.*{}.*", renamed.second));
    }
  }
  std::vector<std::string> all(names.begin(), names.end());
  all.insert(all.end(), patterns.begin(), patterns.end());
  return all;
}

}  // namespace wavecast::cli::convert
