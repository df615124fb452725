// Everything that `convert` will write, worked out and checked before it writes anything.
#pragma once

#include "tools/cli/convert/encoding.h"
#include "tools/cli/convert/layers.h"
#include "tools/cli/convert/weights.h"

namespace wavecast::cli::convert {

enum class Action : uint8_t {
  copy,     // writes the outputs' own bytes
  relabel,  // the same, for a quantised tensor that is in the target format already
  to_fnuz,  // runs that op on the outputs' own bytes
  cast,     // to plain floats
  quantize,
};

struct Step {
  Weight weight;
  LayerKind kind;
  Action action = Action::copy;
  std::vector<StoredTensor> outputs;

  [[nodiscard]] bool computes_values() const { return action >= Action::cast; }
  [[nodiscard]] uint64_t bytes() const;
};

struct Shard {
  std::string name;
  std::span<const Step> steps;
  checkpoint::FileLayout layout;
};

struct Plan {
  Plan(const SourceModel& model, Encoding encoding, const ConvertOptions& options);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() = default;

  const SourceModel& model;
  Encoding encoding;
  std::vector<Step> steps;
  std::vector<Shard> shards;
  // The weights that are quantised, by fused_name.
  std::map<std::string, std::vector<Step*>> fused;
  std::string config_text;
  std::vector<std::string> warnings;
};

}  // namespace wavecast::cli::convert
