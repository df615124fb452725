// Which compilers are installed. Nothing here loads one or starts a process.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jit/target.h"

namespace wavecast::jit {

enum class CompilerKind : uint8_t { hiprtc, clang, nvrtc };
inline constexpr std::array kCompilerKinds = {CompilerKind::hiprtc, CompilerKind::clang,
                                              CompilerKind::nvrtc};

std::string_view name_of(CompilerKind kind);

// Gives nothing for "auto".
std::optional<CompilerKind> parse_compiler(std::string_view name);

// The compilers for a family of targets, the preferred one first.
std::vector<CompilerKind> compilers_for(Family family);

// An empty library path asks for a search.
struct CompilerPaths {
  std::filesystem::path hiprtc;
  std::filesystem::path nvrtc;
  std::filesystem::path worker_dir;
};

struct Compiler {
  CompilerKind kind = CompilerKind::hiprtc;
  std::string problem;  // why the compiler cannot be used; if set, the fields below are meaningless
  std::filesystem::path library;
  std::filesystem::path worker;
  int major_version = 0;
  std::string identity;  // "hiprtc:" and a hash of its libraries' build ids

  static Compiler find(CompilerKind kind, const CompilerPaths& paths);

  [[nodiscard]] bool usable() const { return problem.empty(); }
};

}  // namespace wavecast::jit
