// The compilers that the tests run.
#pragma once

#include <algorithm>
#include <filesystem>
#include <string>

#include "jit/builder.h"
#include "jit/compilers/libraries.h"
#include "runtime/spec/spec.h"
#include "tests/support/support.h"

namespace wavecast::test {

struct TestCompiler {
  const char* name;
  jit::CompilerKind kind;
  const char* hiprtc = "";
  int major_version = 0;

  [[nodiscard]] jit::BuilderSettings settings(const std::filesystem::path& cache_dir = {}) const {
    return {.toolchain = {.only = kind,
                          .paths = {.hiprtc = hiprtc, .worker_dir = jit::default_worker_dir()},
                          .workers = {.jobs = 2}},
            .cache = {.folder = cache_dir}};
  }

  // If it is not, the test has been skipped or failed.
  [[nodiscard]] bool is_installed() const {
    const jit::Compiler found = jit::Compiler::find(kind, settings().toolchain.paths);
    if (found.usable() && (major_version == 0 || found.major_version == major_version)) return true;
    missing(std::string(name) + " (" + found.problem + ")");
    return false;
  }

  // The same, for a version that is new enough.
  [[nodiscard]] bool knows(const std::string& processor) const {
    if (!is_installed()) return false;
    const auto known = jit::Toolchain(settings().toolchain, Log()).describe(kind).processors;
    if (std::ranges::find(known, processor) != known.end()) return true;
    missing(std::string(name) + " for " + processor);
    return false;
  }
};

inline constexpr TestCompiler kHiprtc5{"hiprtc5", jit::CompilerKind::hiprtc, WAVECAST_TEST_HIPRTC5,
                                       5};
inline constexpr TestCompiler kHiprtc6{"hiprtc6", jit::CompilerKind::hiprtc, WAVECAST_TEST_HIPRTC6,
                                       6};
inline constexpr TestCompiler kClang{"clang", jit::CompilerKind::clang};
inline constexpr TestCompiler kNvrtc{"nvrtc", jit::CompilerKind::nvrtc};

inline jit::Program cast_program(const std::string& words, const jit::Target& target,
                                 size_t variant = 0) {
  const runtime::Spec spec = runtime::parse_spec(runtime::split_words("cast " + words), target);
  return spec.op().program(spec, variant, target);
}

}  // namespace wavecast::test
