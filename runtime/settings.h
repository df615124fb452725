#pragma once

#include <filesystem>
#include <string>

#include "jit/builder.h"
#include "runtime/device/embedder.h"
#include "wavecast/wavecast.h"

namespace wavecast::runtime {

// A context's options, with the environment and the defaults filled in.
struct ContextSettings {
  jit::BuilderSettings builder;
  std::filesystem::path record;
  std::filesystem::path hip_runtime;
  std::filesystem::path cuda_driver;
  std::filesystem::path device_nodes = "/dev";
  jit::Target cpu;
  int warp_size = 0;
  bool find_races = false;  // in every user's kernel that runs on the CPU
  CpuThreads cpu_threads;
  Allocator allocator;
  Log log;

  static ContextSettings resolve(const wavecast_context_options& options);
};

}  // namespace wavecast::runtime
