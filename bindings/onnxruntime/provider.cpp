#include "provider.h"

#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <sstream>

#include "context_node.h"
#include "lowering.h"
#include "partition.h"

namespace wavecast::ort {
namespace {

// The provider's options, from the session's config entries. docs/onnxruntime.md lists them.
class ProviderOptions {
 public:
  explicit ProviderOptions(const OrtSessionOptions* session) {
    OrtKeyValuePairs* entries = nullptr;
    Ort::ThrowOnError(Ort::GetApi().GetSessionOptionsConfigEntries(session, &entries));
    const std::string prefix = "ep.wavecastexecutionprovider.";
    for (const auto& [key, value] : Ort::KeyValuePairs(entries).GetKeyValuePairs()) {
      if (key == "ep.context_enable") saves_context_ = value == "1";
      if (!key.starts_with(prefix)) continue;
      const auto found = values_.find(key.substr(prefix.size()));
      if (found == values_.end()) {
        refuse(fmt::format(
            "unknown option '{}': choose cache_dir, lazy, no_compile, record, skip or targets",
            key.substr(prefix.size())));
      }
      found->second = value;
    }
  }

  [[nodiscard]] bool saves_context() const { return saves_context_; }
  [[nodiscard]] const char* text(const char* name) const { return values_.at(name).c_str(); }

  [[nodiscard]] bool flag(const char* name) const {
    const std::string& value = values_.at(name);
    if (value == "1" || value == "true" || value == "True") return true;
    if (value.empty() || value == "0" || value == "false" || value == "False") return false;
    refuse(fmt::format("the option {} is 0 or 1, not '{}'", name, value));
  }

  [[nodiscard]] std::set<std::string> list(const char* name) const {
    std::string words = values_.at(name);
    std::ranges::replace(words, ',', ' ');
    std::istringstream stream(words);
    return {std::istream_iterator<std::string>(stream), {}};
  }

 private:
  std::map<std::string, std::string> values_{{"cache_dir", ""}, {"lazy", ""}, {"no_compile", ""},
                                             {"record", ""},    {"skip", ""}, {"targets", ""}};
  bool saves_context_ = false;
};

// A compiled subgraph, behind the callbacks through which ONNX Runtime runs its fused node.
struct NodeComputeInfo : OrtNodeComputeInfo {
  NodeComputeInfo(SharedDevice& device, Lowered lowered)
      : OrtNodeComputeInfo{.ort_version_supported = kApiVersion},
        device(device),
        lowered(std::move(lowered)) {
    CreateState = [](OrtNodeComputeInfo*, OrtNodeComputeContext*, void** state) -> OrtStatus* {
      *state = nullptr;
      return nullptr;
    };
    ReleaseState = [](OrtNodeComputeInfo*, void*) {};
    Compute = [](OrtNodeComputeInfo* info, void*, OrtKernelContext* context) {
      return guarded([&] {
        const auto& self = *static_cast<NodeComputeInfo*>(info);
        ComputeContext compute(self.device, self.binding, context);
        self.lowered.compute(compute);
      });
    };
  }

  SharedDevice& device;
  Lowered lowered;
  FusedNodeBinding binding;
};

// Maps the subgraph's name for each input (or output) to its index in the fused node. A model may
// have renamed an EPContext node's values since it was saved, but not reordered them, so `saved[i]`
// is the value that is called `current[i]` in this graph.
std::map<std::string, size_t> fused_indices(const std::vector<std::string>& saved,
                                            const std::vector<std::string>& current,
                                            const std::vector<std::string>& fused) {
  if (saved.size() != current.size()) refuse("an EPContext node has gained or lost a value");
  std::map<std::string, size_t> result;
  for (size_t i = 0; i < saved.size(); ++i) {
    const auto found = std::ranges::find(fused, current[i]);
    if (found != fused.end()) result[saved[i]] = found - fused.begin();
  }
  return result;
}

class ExecutionProvider : public OrtEp {
 public:
  ExecutionProvider(SharedDevice& device, const OrtSessionOptions* options, const OrtLogger* logger)
      : OrtEp{.ort_version_supported = kApiVersion},
        device_(device),
        options_(options),
        logger_(logger),
        context_({.cache_dir = options_.text("cache_dir"),
                  .no_compile = options_.flag("no_compile") ? 1 : 0,
                  .log_sink = forward_log,
                  .log_user_data = this,
                  .record = options_.text("record"),
                  .parallel_for = ComputeContext::parallel_for}) {
    for (const std::string& op : options_.list("skip")) {
      if (!is_known_operator(op)) {
        refuse(
            fmt::format("the option skip names '{}', which is no operator of this provider", op));
      }
    }
    GetName = [](const OrtEp*) noexcept { return kProviderName; };
    GetCapability = [](OrtEp* self, const OrtGraph* graph, OrtEpGraphSupportInfo* info) noexcept {
      return guarded([&] {
        static_cast<ExecutionProvider*>(self)->get_capability(Ort::ConstGraph(graph), info);
      });
    };
    Compile = [](OrtEp* self, const OrtGraph** graphs, const OrtNode** fused, size_t count,
                 OrtNodeComputeInfo** infos, OrtNode** saved) noexcept {
      return guarded([&] {
        static_cast<ExecutionProvider*>(self)->compile({graphs, count}, fused, infos, saved);
      });
    };
    // The provider owns the infos, and frees them when it is destroyed.
    ReleaseNodeComputeInfos = [](OrtEp*, OrtNodeComputeInfo**, size_t) noexcept {};
  }
  ExecutionProvider(const ExecutionProvider&) = delete;
  ExecutionProvider& operator=(const ExecutionProvider&) = delete;
  // trim() also waits for queued launches, whose kernels are unloaded with context_.
  ~ExecutionProvider() { device_.trim(); }

 private:
  static void forward_log(void* self, int32_t level, const char* message) {
    static_cast<ExecutionProvider*>(self)->log_message(
        level >= WAVECAST_LOG_WARNING ? ORT_LOGGING_LEVEL_WARNING : ORT_LOGGING_LEVEL_INFO,
        message);
  }

  void log_message(OrtLoggingLevel level, const std::string& message) const {
    const Ort::Status ignored = logger_.LogMessage(level, "wavecast", 0, "", message.c_str());
  }

  void get_capability(const Ort::ConstGraph& graph, OrtEpGraphSupportInfo* info) const {
    const auto groups = partition(graph, options_.list("skip"), options_.saves_context());
    size_t taken = 0;
    for (const std::vector<const OrtNode*>& nodes : groups) {
      Ort::ThrowOnError(Ort::GetEpApi().EpGraphSupportInfo_AddNodesToFuse(info, nodes.data(),
                                                                          nodes.size(), nullptr));
      taken += nodes.size();
    }
    log_message(ORT_LOGGING_LEVEL_INFO,
                fmt::format("wavecast takes {} of {} nodes, in {} parts, on {}", taken,
                            graph.GetNodes().size(), groups.size(), device_.name()));
  }

  NodeComputeInfo& add_subgraph(const Ort::ConstGraph& graph, const Ort::ConstNode& fused,
                                SavedSubgraph& saved) {
    const std::vector<Ort::ConstNode> nodes = graph.GetNodes();
    const Ort::ConstNode named_node = is_context_node(nodes.at(0)) ? nodes[0] : fused;
    if (is_context_node(nodes[0])) {
      saved = read_context_node(nodes[0]);
      for (const std::string& bundle : std::exchange(saved.bundles, {})) {
        throw_if_failed(wavecast_use_bundle(context_.get(), bundle.data(), bundle.size()));
      }
    } else {
      std::ranges::transform(nodes, std::back_inserter(saved.subgraph), read_node);
      saved.inputs = names_of(fused.GetInputs());
      saved.outputs = names_of(fused.GetOutputs());
    }
    Lowering lowered = lower(saved.subgraph);
    if (!lowered) refuse(fmt::format("cannot compile the node '{}'", fused.GetName()));
    NodeComputeInfo& compiled = compute_infos_.emplace_back(device_, *std::move(lowered));
    compiled.binding.inputs =
        fused_indices(saved.inputs, names_of(named_node.GetInputs()), names_of(fused.GetInputs()));
    compiled.binding.outputs = fused_indices(saved.outputs, names_of(named_node.GetOutputs()),
                                             names_of(fused.GetOutputs()));
    return compiled;
  }

  [[nodiscard]] std::vector<std::string> make_bundles(const std::vector<const char*>& specs) const {
    std::set<std::string> targets = options_.list("targets");
    if (targets.empty()) targets = {device_.name()};
    std::vector<std::string> bundles;
    for (const std::string& target : targets) {
      const auto keep = [](void* all, const void* bytes, size_t size) {
        static_cast<std::vector<std::string>*>(all)->emplace_back(static_cast<const char*>(bytes),
                                                                  size);
      };
      throw_if_failed(wavecast_make_bundle(context_.get(), specs.data(), specs.size(),
                                           target.c_str(), keep, &bundles));
    }
    return bundles;
  }

  void compile(std::span<const OrtGraph*> graphs, const OrtNode** fused, OrtNodeComputeInfo** infos,
               OrtNode** context_nodes) {
    std::vector<SavedSubgraph> saved(graphs.size());
    for (size_t i = 0; i < graphs.size(); ++i) {
      infos[i] = &add_subgraph(Ort::ConstGraph(graphs[i]), Ort::ConstNode(fused[i]), saved[i]);
    }
    // Every compile is started before any is waited for, so that they run in parallel.
    const bool is_lazy = options_.flag("lazy");
    std::vector<const char*> specs;
    for (OrtNodeComputeInfo* info : std::span(infos, graphs.size())) {
      auto& compiled = *static_cast<NodeComputeInfo*>(info);
      for (const std::string& spec : compiled.lowered.specs) {
        compiled.binding.kernels.push_back(is_lazy ? context_.prepare_lazy(spec, device_.id())
                                                   : context_.prepare_async(spec, device_.id()));
        specs.push_back(spec.c_str());
      }
    }
    for (const char* spec : specs) {
      if (!is_lazy) static_cast<void>(context_.prepare(spec, device_.id()));
    }
    if (!options_.saves_context() || graphs.empty()) return;
    saved[0].bundles = make_bundles(specs);
    for (size_t i = 0; i < graphs.size(); ++i) {
      context_nodes[i] = make_context_node(Ort::ConstNode(fused[i]), saved[i]).release();
    }
  }

  SharedDevice& device_;
  ProviderOptions options_;
  Ort::Logger logger_;
  Context context_;
  std::list<NodeComputeInfo> compute_infos_;
};

}  // namespace

OrtEp* make_provider(SharedDevice& device, const OrtSessionOptions* options,
                     const OrtLogger* logger) {
  return new ExecutionProvider(device, options, logger);
}

void release_provider(OrtEp* provider) { delete static_cast<ExecutionProvider*>(provider); }

}  // namespace wavecast::ort
