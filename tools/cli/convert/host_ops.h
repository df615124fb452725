#pragma once

#include <map>

#include "tools/verify/host_launcher.h"

namespace wavecast::cli::convert {

// A contiguous matrix of floats in host memory.
struct FloatRows {
  Dtype format;
  verify::HostTensor tensor;
};

// Runs ops on host memory, for one thread.
class HostOps {
 public:
  explicit HostOps(verify::DeviceRef device) : device_(device) {}

  // The results stay valid until the next run of the same spec.
  const verify::HostLauncher& run(const std::string& spec,
                                  const std::vector<verify::HostTensor>& inputs,
                                  const std::vector<wavecast_scalar>& scalars = {});

  FloatRows cast(const FloatRows& rows, Dtype to);

 private:
  struct Launchable {
    Launchable(verify::DeviceRef device, const runtime::Spec& spec)
        : op(device, spec), launcher(op, verify::CpuMemory::shared) {}
    verify::PreparedOp op;
    verify::HostLauncher launcher;
  };

  verify::DeviceRef device_;
  std::map<std::string, Launchable> ops_;
};

}  // namespace wavecast::cli::convert
