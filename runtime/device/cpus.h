#pragma once

#include <filesystem>

namespace wavecast::runtime {

// The number of CPUs in this process's affinity mask, or its cgroup CPU quota, rounded up, if that
// is less. /proc and /sys are read under `root`, which tests replace.
int available_cpus(const std::filesystem::path& root = "/");

}  // namespace wavecast::runtime
