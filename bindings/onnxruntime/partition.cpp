#include "partition.h"

#include <algorithm>

#include "context_node.h"
#include "lowering.h"

namespace wavecast::ort {
namespace {

// The time to compile a kernel grows faster than its length.
constexpr size_t kMaxFusedNodes = 32;

struct FusionGroup {
  Subgraph subgraph;
  std::vector<const OrtNode*> nodes;
};

// The IDs of the nodes that only compute shapes. A launch costs more than such a node does, and on
// a GPU its result would have to be copied back to the host.
std::set<size_t> shape_arithmetic(const std::vector<Ort::ConstNode>& nodes) {
  const std::set<std::string> tensors_from_shapes{"ConstantOfShape", "Expand", "Range", "Tile"};
  std::set<size_t> ids;
  std::set<std::string> sizes;
  for (const Ort::ConstNode& node : nodes) {
    bool has_size = false;
    bool has_other = false;
    for (const Ort::ConstValueInfo& input : node.GetInputs()) {
      if (input != nullptr && !input.IsConstantInitializer()) {
        (sizes.contains(input.GetName()) ? has_size : has_other) = true;
      }
    }
    const std::string op = node.GetOperatorType();
    if (op == "Shape" || op == "Size" ||
        (has_size && !has_other && !tensors_from_shapes.contains(op))) {
      ids.insert(node.GetId());
      for (const std::string& name : names_of(node.GetOutputs())) sizes.insert(name);
    }
  }
  return ids;
}

// Whether `shape` is broadcast to `whole`. If so, fusing the node of that shape would compute each
// of its elements many times.
bool is_broadcast(const Shape& shape, const Shape& whole) {
  for (size_t back = 1; back <= whole.size(); ++back) {
    const bool is_one = back > shape.size() || shape[shape.size() - back] == 1;
    if (is_one && whole[whole.size() - back] != 1) return true;
  }
  return false;
}

bool is_unused(const Ort::ConstNode& node) {
  return std::ranges::none_of(node.GetOutputs(), [](const Ort::ConstValueInfo& output) {
    return output != nullptr && (output.IsGraphOutput() || !output.GetConsumers().empty());
  });
}

// ONNX Runtime copies such an initializer to each device that uses it, but a value that the caller
// feeds in its place reaches only one of the copies.
bool shares_overridable_initializer(const Ort::ConstNode& node) {
  return std::ranges::any_of(node.GetInputs(), [](const Ort::ConstValueInfo& input) {
    return input != nullptr && input.IsOptionalGraphInput() && input.GetConsumers().size() > 1;
  });
}

// Other providers fuse a QuantizeLinear or DequantizeLinear with the MatMul or Conv beside it into
// an integer product, which is many times faster.
bool quantizes_a_product(const Ort::ConstNode& original, const NodeInfo& node) {
  const auto is_product = [](const Ort::ValueInfoConsumerProducerInfo& other) {
    const std::string op = other.node != nullptr ? other.node.GetOperatorType() : "";
    return op == "MatMul" || op == "Gemm" || op == "Conv" || op == "ConvTranspose";
  };
  if (node.op == "QuantizeLinear") {
    return is_integer(node.outputs[0]) && is_product(original.GetInputs()[0].GetProducerNode());
  }
  return node.op == "DequantizeLinear" && is_integer(node.inputs[0]) &&
         std::ranges::any_of(original.GetOutputs()[0].GetConsumers(), is_product);
}

// The schema of EPContext allows no input that is an 8-bit float, or has fewer than 8 bits.
bool can_be_saved(const Subgraph& subgraph) {
  std::set<std::string> produced_inside;
  for (const NodeInfo& node : subgraph) {
    for (const ValueInfo& input : node.inputs) {
      const bool is_narrow = bits_of(input) < 8 || (bits_of(input) == 8 && !is_integer(input) &&
                                                    input.format != WAVECAST_BOOL);
      if (input.exists() && is_narrow && !produced_inside.contains(input.name)) return false;
    }
    produced_inside.insert(node.outputs[0].name);
  }
  return true;
}

// The group that holds every consumer of the node's one output, if there is such a group. A node
// may join no other, so each group has one output, and fusing it cannot make a cycle.
std::optional<size_t> sole_consumer_group(const Ort::ConstNode& node,
                                          const std::map<size_t, size_t>& groups_by_id) {
  const std::vector<Ort::ConstValueInfo> outputs = node.GetOutputs();
  if (outputs.size() != 1 || outputs[0].IsGraphOutput()) return {};
  std::set<size_t> consumer_groups;
  for (const auto& [consumer, index] : outputs[0].GetConsumers()) {
    const auto found = groups_by_id.find(consumer.GetId());
    // CastLike's second input gives only a type.
    if (found == groups_by_id.end() || (index == 1 && consumer.GetOperatorType() == "CastLike")) {
      return {};
    }
    consumer_groups.insert(found->second);
  }
  return consumer_groups.size() == 1 ? std::optional(*consumer_groups.begin()) : std::nullopt;
}

std::vector<std::vector<const OrtNode*>> context_nodes(const std::vector<Ort::ConstNode>& nodes) {
  std::vector<std::vector<const OrtNode*>> groups;
  for (const Ort::ConstNode& node : nodes) {
    if (is_context_node(node)) groups.push_back({node});
  }
  return groups;
}

// Puts `node` at the front of the group's subgraph, if the result is still worth one kernel.
bool try_fuse(const NodeInfo& node, FusionGroup& group) {
  if (group.subgraph.size() == kMaxFusedNodes) return false;
  if (is_broadcast(node.outputs[0].shape, group.subgraph.back().outputs[0].shape)) return false;
  group.subgraph.insert(group.subgraph.begin(), node);
  if (lower(group.subgraph)) return true;
  group.subgraph.erase(group.subgraph.begin());
  return false;
}

}  // namespace

std::vector<std::vector<const OrtNode*>> partition(const Ort::ConstGraph& graph,
                                                   const std::set<std::string>& skipped,
                                                   bool is_to_be_saved) {
  std::vector<Ort::ConstNode> nodes = graph.GetNodes();
  // A saved model holds no kernels for its other nodes, so claiming them would need a compiler.
  if (std::ranges::any_of(nodes, is_context_node)) return context_nodes(nodes);
  const std::set<size_t> left_out = shape_arithmetic(nodes);
  std::vector<FusionGroup> groups;
  std::map<size_t, size_t> groups_by_id;
  // Consumers come first, so that each node can join the group of its consumers.
  std::ranges::reverse(nodes);
  for (const Ort::ConstNode& original : nodes) {
    const std::string op = original.GetOperatorType();
    if (!original.GetDomain().empty() || !is_known_operator(op) || skipped.contains(op) ||
        left_out.contains(original.GetId()) || !original.GetEpName().empty()) {
      continue;
    }
    const NodeInfo node = read_node(original);
    if (!lower({node}) || is_unused(original) || shares_overridable_initializer(original) ||
        quantizes_a_product(original, node)) {
      continue;
    }
    std::optional<size_t> group = sole_consumer_group(original, groups_by_id);
    if (!group || !try_fuse(node, groups[*group])) {
      group = groups.size();
      groups.push_back({.subgraph = {node}});
    }
    groups[*group].nodes.push_back(original);
    groups_by_id[original.GetId()] = *group;
  }
  std::vector<std::vector<const OrtNode*>> result;
  for (; !groups.empty(); groups.pop_back()) {
    if (!is_to_be_saved || can_be_saved(groups.back().subgraph)) {
      result.push_back(std::move(groups.back().nodes));
    }
  }
  return result;
}

}  // namespace wavecast::ort
