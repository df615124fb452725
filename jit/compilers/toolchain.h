#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <string>
#include <vector>

#include "base/log.h"
#include "jit/compilers/compiler.h"
#include "jit/program.h"
#include "jit/workers/worker_pool.h"

namespace wavecast::jit {

// "Code object version" is AMD's term. For a cubin it means the major version of CUDA here. A
// driver loads its own version and older ones. HIP 5 loads AMD's version 4, later releases load 5
// too, and only the generic targets need 6.
constexpr int kHip5CodeObjectVersion = 4;
constexpr int kAmdCodeObjectVersion = 5;
constexpr int kGenericCodeObjectVersion = 6;
constexpr int kOldestCudaVersion = 11;
constexpr int kAnyVersion = 20;

struct ToolchainSettings {
  std::optional<CompilerKind> only;  // forces a compiler for GPU targets; the CPU has only Clang
  CompilerPaths paths;
  WorkerLimits workers;
  std::filesystem::path
      fallback_scratch;  // holds workers' folders if no temporary folder is writable
};

struct CompileResult {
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
  CompileResult compile(const Program& program, const Target& target,
                        int newest_version = kAnyVersion);

  // Machine code as text, or PTX for NVIDIA.
  std::string assembly(const Program& program, const Target& target, std::string_view binary);

  // Asks a worker for the version and processors. Throws if the compiler is not usable.
  CompilerReport describe(CompilerKind kind);

 private:
  WorkerReply call(CompilerKind kind, const WorkerRequest& request);
  WorkerReply call_for_source(CompilerKind kind, WorkerRequest request);
  WorkerRequest request_for(WorkerCommand command, CompilerKind kind, const Program& program,
                            const Target& target, int code_object_version);
  std::string advice(const Target& target);

  ToolchainSettings settings_;
  Log log_;
  ForkSafe<> searching_;
  std::array<std::atomic<bool>, kCompilerKinds.size()> searched_{};
  std::array<Compiler, kCompilerKinds.size()> compilers_;
  WorkerPool workers_;
};

}  // namespace wavecast::jit
