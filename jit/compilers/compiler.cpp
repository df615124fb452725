#include "jit/compilers/compiler.h"

#include <unistd.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/fields.h"
#include "base/file.h"
#include "base/text.h"
#include "jit/compilers/libraries.h"
#include "jit/elf/elf_file.h"

namespace wavecast::jit {
namespace {

namespace fs = std::filesystem;

// Up to HIP 5.2, hipRTC is part of the runtime.
fs::path hiprtc_in(const fs::path& folder) {
  const fs::path separate = library_in(folder, "libhiprtc.so");
  return separate.empty() ? library_in(folder, "libamdhip64.so.5") : separate;
}

fs::path nvrtc_in(const fs::path& folder) { return library_in(folder, "libnvrtc.so"); }

fs::path find_vendor_library(Vendor vendor, const CompilerPaths& paths) {
  const bool amd = vendor == Vendor::amd;
  const fs::path& given = amd ? paths.hiprtc : paths.nvrtc;
  if (!given.empty() && !fs::is_directory(given)) return given;
  const auto folders =
      given.empty() ? library_folders(vendor, paths.worker_dir) : std::vector{given, given / "lib"};
  for (const fs::path& folder : folders) {
    if (fs::path library = amd ? hiprtc_in(folder) : nvrtc_in(folder); !library.empty()) {
      return library;
    }
  }
  if (!given.empty()) fail(WAVECAST_UNAVAILABLE, "its library is not in '{}'", given.string());
  fail(WAVECAST_UNAVAILABLE, "not found: install {}, or set {} to its library",
       amd ? "ROCm" : "the CUDA toolkit", amd ? "WAVECAST_HIPRTC" : "WAVECAST_NVRTC");
}

// The libraries whose builds decide a compiler's output: `library`, and the comgr and LLVM beside
// it.
std::vector<fs::path> libraries_of_compiler(CompilerKind kind, const fs::path& library) {
  std::vector<fs::path> parts{library};
  if (kind == CompilerKind::hiprtc) {
    const fs::path comgr = library_in(library.parent_path(), "libamd_comgr.so");
    if (!comgr.empty()) parts.push_back(comgr);
  }
  const MappedFile file(parts.back());
  for (const std::string_view needed : ElfFile(file.bytes()).dynamic_strings(DT_NEEDED)) {
    const fs::path path = library.parent_path() / needed;
    if (needed.starts_with("libLLVM") && fs::exists(path)) parts.push_back(path);
  }
  return parts;
}

int major_version_of(const fs::path& library) {
  const MappedFile file(library);
  for (const std::string_view soname : ElfFile(file.bytes()).dynamic_strings(DT_SONAME)) {
    for (const std::string& piece : split(soname, ".")) {
      if (const auto number = parse_integer<int>(piece)) return *number;
    }
  }
  return 0;
}

void locate(Compiler& compiler, const CompilerPaths& paths) {
  const bool clang = compiler.kind == CompilerKind::clang;
  if (clang && std::string_view(WAVECAST_CLANG_LIBRARY).empty()) {
    fail(WAVECAST_UNAVAILABLE,
         "this wavecast was built without LLVM: install LLVM 19 to 22 and build it again, or use "
         "the wheel");
  }
  // The path is relative if LLVM is linked into the worker.
  compiler.library =
      clang ? paths.worker_dir / WAVECAST_CLANG_LIBRARY
            : find_vendor_library(
                  compiler.kind == CompilerKind::hiprtc ? Vendor::amd : Vendor::nvidia, paths);
  compiler.worker = paths.worker_dir / (clang ? "wavecast-clang-worker" : "wavecast-rtc-worker");
  if (access(compiler.worker.c_str(), X_OK) != 0) {
    throw_errno("cannot run its worker", compiler.worker);
  }
  compiler.major_version = major_version_of(compiler.library);
  Fields identities;
  for (const fs::path& part : libraries_of_compiler(compiler.kind, compiler.library)) {
    identities.push_back(library_identity(part));
  }
  compiler.identity =
      fmt::format("{}:{}", name_of(compiler.kind), Digest::of(join_fields(identities)).hex());
}

}  // namespace

std::string_view name_of(CompilerKind kind) {
  constexpr std::array<std::string_view, 3> kNames = {"hiprtc", "clang", "nvrtc"};
  return kNames.at(static_cast<size_t>(kind));
}

std::optional<CompilerKind> parse_compiler(std::string_view name) {
  const std::string lower = lowercase(name);
  for (const CompilerKind kind : kCompilerKinds) {
    if (lower == name_of(kind)) return kind;
  }
  if (lower != "auto") reject("unknown compiler '{}': choose auto, hiprtc, clang or nvrtc", name);
  return std::nullopt;
}

std::vector<CompilerKind> compilers_for(Family family) {
  if (family == Family::amd) return {CompilerKind::hiprtc, CompilerKind::clang};
  return {family == Family::cpu ? CompilerKind::clang : CompilerKind::nvrtc};
}

Compiler Compiler::find(CompilerKind kind, const CompilerPaths& paths) {
  Compiler compiler;
  compiler.kind = kind;
  try {
    locate(compiler, paths);
  } catch (const Error& error) {
    const bool about_a_file = error.status() == WAVECAST_IO_ERROR;
    compiler.problem = about_a_file
                           ? fmt::format("'{}' is {}", compiler.library.string(), error.what())
                           : error.what();
  } catch (const std::system_error& error) {
    compiler.problem = error.what();
  }
  return compiler;
}

}  // namespace wavecast::jit
