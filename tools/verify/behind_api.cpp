#include "tools/verify/behind_api.h"

#include <fmt/format.h>

#include "runtime/api/c_boundary.h"
#include "runtime/warm/warm.h"

namespace wavecast::verify {
namespace {

runtime::Device& runtime_device(DeviceRef device) {
  return runtime::unwrap(device.context.get()).devices().get(device.id);
}

}  // namespace

const jit::Destination& destination_of(DeviceRef device) {
  return runtime_device(device).destination();
}

std::string describe_device(DeviceRef device) {
  return fmt::format("{}: {}, {}", runtime::device_name(device.id), target_of(device).description(),
                     runtime_device(device).model());
}

void with_graph(DeviceRef device, const std::function<void(void* stream)>& record,
                const std::function<void(const std::function<void()>& replay)>& use) {
  runtime_device(device).with_graph(record, use);
}

void precompile(const Context& context, const std::vector<runtime::WarmJob>& jobs,
                const std::function<void(size_t done)>& on_progress) {
  const runtime::WarmReport report =
      runtime::warm(runtime::unwrap(context.get()), jobs,
                    [&](const runtime::WarmReport& so_far) { on_progress(so_far.done()); });
  bool has_compiled = report.failed < jobs.size();
  for (const Error& error : report.errors) {
    if (error.status() == WAVECAST_IO_ERROR) {
      has_compiled = true;
    } else if (error.status() != WAVECAST_COMPILE_FAILED) {
      throw Error(error);
    }
  }
  if (!has_compiled && !report.errors.empty()) throw Error(report.errors.front());
}

void log_warning(const Context& context, const std::string& message) {
  runtime::unwrap(context.get()).settings().log.warn(message);
}

}  // namespace wavecast::verify
