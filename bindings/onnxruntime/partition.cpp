#include "partition.h"

#include <algorithm>

#include "context_node.h"
#include "lowering.h"

namespace wavecast::ort {
namespace {

// The time to compile a kernel grows faster than its length.
constexpr size_t kMaxChain = 32;

struct Group {
  Part part;
  std::vector<const OrtNode*> nodes;
};

// The nodes that only work out sizes. A launch costs more than they do, and on a GPU their results
// would have to be fetched.
std::set<size_t> shape_arithmetic(const std::vector<Ort::ConstNode>& nodes) {
  const std::set<std::string> make_tensors{"ConstantOfShape", "Expand", "Range", "Tile"};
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
    if (op == "Shape" || op == "Size" || (has_size && !has_other && !make_tensors.contains(op))) {
      ids.insert(node.GetId());
      for (const std::string& name : names_of(node.GetOutputs())) sizes.insert(name);
    }
  }
  return ids;
}

// If so, fusing would compute each of its elements many times.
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

// ONNX Runtime gives each device its own copy of such a one, and a value that is fed reaches only
// one.
bool shares_overridable_initializer(const Ort::ConstNode& node) {
  return std::ranges::any_of(node.GetInputs(), [](const Ort::ConstValueInfo& input) {
    return input != nullptr && input.IsOptionalGraphInput() && input.GetConsumers().size() > 1;
  });
}

// Other providers fold these into an integer product, which is many times faster.
bool quantizes_a_product(const Ort::ConstNode& original, const Node& node) {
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

// The schema of EPContext allows no input in a float of 8 bits, or in fewer.
bool can_be_saved(const Part& part) {
  std::set<std::string> own;
  for (const Node& node : part) {
    for (const Value& input : node.inputs) {
      const bool is_narrow = bits_of(input) < 8 || (bits_of(input) == 8 && !is_integer(input) &&
                                                    input.format != WAVECAST_BOOL);
      if (input.exists() && is_narrow && !own.contains(input.name)) return false;
    }
    own.insert(node.outputs[0].name);
  }
  return true;
}

// The group that alone uses the node's one output, if there is one. So a group has one output, and
// no path leaves it and comes back.
std::optional<size_t> only_user(const Ort::ConstNode& node,
                                const std::map<size_t, size_t>& groups_by_id) {
  const std::vector<Ort::ConstValueInfo> outputs = node.GetOutputs();
  if (outputs.size() != 1 || outputs[0].IsGraphOutput()) return {};
  std::set<size_t> users;
  for (const auto& [consumer, index] : outputs[0].GetConsumers()) {
    const auto found = groups_by_id.find(consumer.GetId());
    // CastLike's second input gives only a type.
    if (found == groups_by_id.end() || (index == 1 && consumer.GetOperatorType() == "CastLike")) {
      return {};
    }
    users.insert(found->second);
  }
  return users.size() == 1 ? std::optional(*users.begin()) : std::nullopt;
}

std::vector<std::vector<const OrtNode*>> context_nodes(const std::vector<Ort::ConstNode>& nodes) {
  std::vector<std::vector<const OrtNode*>> groups;
  for (const Ort::ConstNode& node : nodes) {
    if (is_context_node(node)) groups.push_back({node});
  }
  return groups;
}

bool join(const Node& node, Group& group) {
  if (group.part.size() == kMaxChain) return false;
  if (is_broadcast(node.outputs[0].shape, group.part.back().outputs[0].shape)) return false;
  group.part.insert(group.part.begin(), node);
  if (lower(group.part)) return true;
  group.part.erase(group.part.begin());
  return false;
}

}  // namespace

std::vector<std::vector<const OrtNode*>> partition(const Ort::ConstGraph& graph,
                                                   const std::set<std::string>& skipped,
                                                   bool is_to_be_saved) {
  std::vector<Ort::ConstNode> nodes = graph.GetNodes();
  // What was left to others when the model was saved has no binaries in it.
  if (std::ranges::any_of(nodes, is_context_node)) return context_nodes(nodes);
  const std::set<size_t> left_out = shape_arithmetic(nodes);
  std::vector<Group> groups;
  std::map<size_t, size_t> groups_by_id;
  std::ranges::reverse(nodes);
  for (const Ort::ConstNode& original : nodes) {
    const std::string op = original.GetOperatorType();
    if (!original.GetDomain().empty() || !is_known(op) || skipped.contains(op) ||
        left_out.contains(original.GetId()) || !original.GetEpName().empty()) {
      continue;
    }
    const Node node = read_node(original);
    if (!lower({node}) || is_unused(original) || shares_overridable_initializer(original) ||
        quantizes_a_product(original, node)) {
      continue;
    }
    std::optional<size_t> group = only_user(original, groups_by_id);
    if (!group || !join(node, groups[*group])) {
      group = groups.size();
      groups.push_back({.part = {node}});
    }
    groups[*group].nodes.push_back(original);
    groups_by_id[original.GetId()] = *group;
  }
  std::vector<std::vector<const OrtNode*>> result;
  for (; !groups.empty(); groups.pop_back()) {
    if (!is_to_be_saved || can_be_saved(groups.back().part)) {
      result.push_back(std::move(groups.back().nodes));
    }
  }
  return result;
}

}  // namespace wavecast::ort
