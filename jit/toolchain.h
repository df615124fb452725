#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "jit/compiler.h"
#include "jit/log.h"
#include "jit/program.h"
#include "jit/worker_pool.h"

namespace wavecast::jit {

// A binary's code object version is AMD's, or for a cubin the major version of CUDA. A driver loads
// its own and older ones. HIP 5 loads AMD's version 4, later ones 5 too, and nothing here needs 6.
constexpr int kHip5CodeObjectVersion = 4;
constexpr int kAmdCodeObjectVersion = 5;
constexpr int kOldestCudaVersion = 11;
constexpr int kAnyVersion = 20;

struct ToolchainSettings {
  std::optional<CompilerKind> only;  // for GPU targets; the CPU has one compiler
  CompilerPaths paths;
  WorkerLimits workers;
  std::filesystem::path spare_scratch;  // for when no temporary folder can be written
};

struct Compiled {
  std::string bytes;
  std::string producer;  // the compiler's identity
  int code_object_version = 0;
};

struct CompilerReport {
  std::string version;
  std::vector<std::string> processors;
};

// The three compilers behind one interface. Thread-safe.
class Toolchain {
 public:
  Toolchain(ToolchainSettings settings, Log log, std::stop_token stop = {});

  const Compiler& compiler(CompilerKind kind);

  // The compilers that may build for the target, the preferred one first.
  [[nodiscard]] std::vector<CompilerKind> candidates(const Target& target) const;

  // Uses the first candidate that knows the target. If none does, the status is UNAVAILABLE.
  Compiled compile(const Program& program, const Target& target, int newest_version = kAnyVersion);

  // Machine code as text, or PTX for NVIDIA.
  std::string assembly(const Program& program, const Target& target, std::string_view binary);

  // Starts the compiler to ask it. It must be usable.
  CompilerReport describe(CompilerKind kind);

 private:
  Reply call(CompilerKind kind, const Request& request);
  Request request_for(Verb verb, CompilerKind kind, const Program& program, const Target& target,
                      int code_object_version);
  std::string advice(const Target& target);

  ToolchainSettings settings_;
  Log log_;
  cache::ForkSafe<> searching_;
  std::array<std::atomic<bool>, kCompilerKinds.size()> searched_{};
  std::array<Compiler, kCompilerKinds.size()> compilers_;
  WorkerPool workers_;
};

}  // namespace wavecast::jit
