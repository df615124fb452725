#include "jit/compilers/flags.h"

#include <fmt/format.h>

#include <algorithm>

namespace wavecast::jit {
namespace {

using Flags = std::vector<std::string>;

void append(Flags& flags, const Flags& more) {
  flags.insert(flags.end(), more.begin(), more.end());
}

// "std" for -std=c++20 and --std=c++20.
std::string_view option_name(std::string_view option) {
  option.remove_prefix(std::min(option.find_first_not_of('-'), option.size()));
  return option.substr(0, option.find('='));
}

// Users' kernels cast pointers freely, as kernels written for CUDA do.
Flags user_kernel_flags(const Compiler& compiler) {
  if (compiler.kind == CompilerKind::nvrtc) return {};
  return {compiler.kind == CompilerKind::clang ? "-relaxed-aliasing" : "-fno-strict-aliasing"};
}

// These only save compile time. Ops' kernels use few of the templates that they include, and little
// of NVRTC's built-in header.
Flags op_flags(const Compiler& compiler) {
  if (compiler.kind == CompilerKind::nvrtc) {
    return compiler.major_version >= 13 ? Flags{"--minimal"} : Flags{};
  }
  Flags flags{"-fdelayed-template-parsing", "-w"};
  // Stages are vector code already, so the vectorisers would take a tenth of the time for nothing.
  if (compiler.kind == CompilerKind::hiprtc) {
    append(flags, {"-fno-slp-vectorize", "-fno-vectorize"});
    // Lifetime markers slow the optimiser, and gain nothing when every variable is in a register.
    append(flags, {"-Xclang", "-disable-lifetime-markers"});
  }
  return flags;
}

Flags hiprtc_flags(const Compiler& compiler, const Program& program, const Target& target,
                   int code_object_version) {
  Flags flags{"--offload-arch=" + target.id()};
  // The built-in header calls ROCm's device libraries.
  if (!program.hip_header) flags.emplace_back("-nogpulib");
  // Debian's hipRTC 7 otherwise includes Clang's HIP wrapper, and with it the system's headers,
  // which take over a second and define int64_t differently.
  if (!program.hip_header && compiler.major_version >= 7) flags.emplace_back("-nogpuinc");
  if (target.warp_size != target.chip->warp_size) flags.emplace_back("-mwavefrontsize64");
  // HIP 5 makes version 4 only.
  if (compiler.major_version >= 6) {
    flags.push_back(fmt::format("-mcode-object-version={}", code_object_version));
    // Otherwise a symbol is named for a temporary folder, and no two compiles give the same bytes.
    flags.emplace_back("-fuse-cuid=none");
  }
  return flags;
}

Flags clang_flags(const Target& target, int code_object_version) {
  Flags flags{"-triple", llvm_triple(target), "-target-cpu", llvm_cpu(target)};
  for (const std::string& feature : llvm_features(target)) {
    append(flags, {"-target-feature", feature});
  }
  append(flags, {"-emit-obj", "-mrelocation-model", "pic", "-pic-level", "2", "-nostdsysteminc",
                 "-nobuiltininc", "-fno-rtti", "-discard-value-names", "-disable-llvm-verifier"});
  if (target.family() == Family::amd) {
    append(flags, {"-x", "hip", "-fcuda-is-device", "-fvisibility=hidden",
                   "-fapply-global-visibility-to-externs",
                   fmt::format("-mcode-object-version={}", code_object_version)});
  } else {
    append(flags, {"-x", "c++", "-vectorize-loops", "-Wno-psabi", "-fdeclspec",
                   "-fno-threadsafe-statics"});
    if (target.processor == "x86-64-v4") flags.emplace_back("-mprefer-vector-width=512");
  }
  return flags;
}

}  // namespace

Flags semantic_flags(const Program& program, const Target& target) {
  const bool nvidia = target.family() == Family::nvidia;
  Flags flags =
      nvidia ? Flags{"--std=c++17",     "--fmad=false",     "--ftz=false",
                     "--prec-div=true", "--prec-sqrt=true", "--device-as-default-execution-space"}
             : Flags{"-std=c++17", "-O2", "-ffp-contract=off"};
  // NVRTC refuses an option that is given twice, and has no optimisation levels.
  std::erase_if(flags, [&](const std::string& flag) {
    return std::ranges::count(program.options, option_name(flag), option_name) > 0;
  });
  for (const std::string& option : program.options) {
    if (!nvidia || option.size() != 3 || !option.starts_with("-O")) flags.push_back(option);
  }
  return flags;
}

Flags compiler_flags(const Compiler& compiler, const Program& program, const Target& target,
                     int code_object_version) {
  Flags flags = semantic_flags(program, target);
  append(flags, program.is_an_op() ? op_flags(compiler) : user_kernel_flags(compiler));
  switch (compiler.kind) {
    case CompilerKind::hiprtc:
      append(flags, hiprtc_flags(compiler, program, target, code_object_version));
      break;
    case CompilerKind::clang:
      append(flags, clang_flags(target, code_object_version));
      break;
    case CompilerKind::nvrtc:
      flags.push_back("--gpu-architecture=" + target.processor);
      break;
  }
  return flags;
}

std::string llvm_triple(const Target& target) {
  if (target.family() == Family::amd) return "amdgcn-amd-amdhsa";
  return target.processor == "aarch64" ? "aarch64-unknown-linux-gnu" : "x86_64-unknown-linux-gnu";
}

std::string llvm_cpu(const Target& target) {
  return target.processor == "aarch64" ? "generic" : target.processor;
}

Flags llvm_features(const Target& target) {
  Flags features;
  if (target.sramecc != Feature::any) {
    features.emplace_back(target.sramecc == Feature::on ? "+sramecc" : "-sramecc");
  }
  if (target.xnack != Feature::any) {
    features.emplace_back(target.xnack == Feature::on ? "+xnack" : "-xnack");
  }
  if (target.family() == Family::amd && target.warp_size != target.chip->warp_size) {
    features.emplace_back("+wavefrontsize64");
  }
  if (target.processor == "aarch64") features.emplace_back("+neon");
  return features;
}

}  // namespace wavecast::jit
