// All that `run` and `verify` need of a context that the public API does not offer. Nothing here
// launches a kernel, and no other file of those commands may reach behind the API.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "runtime/warm/warm_plan.h"
#include "tools/verify/device_buffer.h"

namespace wavecast::verify {

const jit::Destination& destination_of(DeviceRef device);
inline const jit::Target& target_of(DeviceRef device) { return destination_of(device).target; }

// The device's name, target and model, on one line.
std::string describe_device(DeviceRef device);

// Captures what `record` launches on the stream that it is given, then calls `use`. Each call of
// `replay` launches the graph and waits for it. The CPU has no graphs, and calls `record` again.
void with_graph(DeviceRef device, const std::function<void(void* stream)>& record,
                const std::function<void(const std::function<void()>& replay)>& use);

// Compiles into the cache, in parallel. A kernel that does not compile fails its own checks later,
// and one that cannot be stored is compiled again, so this throws only an error that would fail
// every check alike.
void precompile(const Context& context, const std::vector<runtime::WarmJob>& jobs,
                const std::function<void(size_t done)>& on_progress);

// Goes to the context's log, so that WAVECAST_LOG applies.
void log_warning(const Context& context, const std::string& message);

}  // namespace wavecast::verify
