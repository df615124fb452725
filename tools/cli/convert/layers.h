// What a tensor is for, told from its name and shape, since `convert` has no code for any model.
#pragma once

#include <regex>

#include "tools/cli/convert/source.h"

namespace wavecast::cli::convert {

enum class LayerKind : uint8_t {
  // Quantised by default.
  attention,
  mlp,
  expert,
  linear,  // any other linear layer
  // Left by default.
  embedding,
  head,
  router,
  auxiliary,  // the parts of sparse attention and multi-token prediction that engines load
              // unquantised
  tower,      // an encoder of images or sound, or its projector
  norm,
  other,
};

std::string_view name_of(LayerKind kind);
inline bool is_quantized_by_default(LayerKind kind) { return kind <= LayerKind::linear; }

// `name` without a final ".weight".
std::string layer_name(const std::string& name);
// Whether this could be a Linear's weight, which compressed-tensors can describe.
bool is_layer_weight(const std::string& name, const std::vector<int64_t>& shape);

LayerKind classify(const SourceModel& model, const std::string& name,
                   const std::vector<int64_t>& shape);

// A name that is the same for the layers that engines fuse into one matrix, and for no others.
std::string fused_name(const std::string& layer);

// The patterns of --ignore or --include.
class LayerPatterns {
 public:
  LayerPatterns(std::string_view flag, const std::vector<std::string>& texts);

  bool match(const std::string& name);
  // The patterns that no name has matched.
  [[nodiscard]] std::vector<std::string> unused() const;

 private:
  struct Pattern {
    std::string text;
    std::optional<std::regex> regex;
    bool is_used = false;
  };
  std::vector<Pattern> patterns_;
};

// The config's `ignore`: every layer that an engine might otherwise expect to be quantised.
std::vector<std::string> ignore_list(const SourceModel& model, const std::vector<std::string>& left,
                                     const std::vector<std::string>& quantized);

}  // namespace wavecast::cli::convert
