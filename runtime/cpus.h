#pragma once

#include <filesystem>

namespace wavecast::runtime {

// The CPUs that this process may run on, or its cgroups' share of CPU time, rounded up, if that is
// less. /proc and /sys are looked for under `root`.
int available_cpus(const std::filesystem::path& root = "/");

}  // namespace wavecast::runtime
