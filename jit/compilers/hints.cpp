#include "jit/compilers/hints.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace wavecast::jit {
namespace {

struct Substitute {
  std::string_view names;  // each also stands for its form with f, and * matches any ending
  std::string_view advice;
};

// The first row that matches is used.
constexpr auto kSubstitutes = std::to_array<Substitute>({
    {"__nv_fp6* __hip_fp6* __NV_E2M3 __NV_E3M2", "use wavecast::e2m3 or wavecast::e3m2"},
    {"__nv_fp8* __nv_fp4* __nv_cvt* __hip_fp8* __hip_fp4* __hip_cvt* __NV_* __HIP_E* __HIP_SAT*",
     "include <cuda_fp8.h> or <hip/hip_fp8.h>, or use wavecast::convert"},
    {"c10 at torch",
     "pass wavecast's types, such as T=f16, T=bf16 or T=e4m3fn, in place of PyTorch's"},
    {"BlockScan WarpScan inclusive_scan exclusive_scan", "write the scan with __shfl_up_sync"},
    {"BlockLoad BlockStore", "load and store through a vector type, such as uint4"},
    {"this_grid grid_group this_cluster cluster_group",
     "split the kernel into two launches, since blocks cannot wait for one another"},
    {"__cvta_* __pipeline_* memcpy_async wmma nvcuda __builtin_amdgcn_* __hip_atomic_*",
     "put the vendor's code under #ifdef __CUDA_ARCH__ or #ifdef __HIP__, beside a plain form"},
    {"atomicAdd_system atomicCAS_system atomicExch_system", "use the form without _system"},
    {"integral floating_point same_as convertible_to signed_integral unsigned_integral",
     "include <concepts>, and pass the option -std=c++20"},
    {"sinpi cospi sincospi", "multiply by M_PI, and use sin or cos"},
    {"normcdf", "use erfc(-x * M_SQRT1_2) / 2"},
    {"remainder remquo", "use fmod, or x - y * rint(x / y)"},
    {"lgamma tgamma erfinv erfcinv erfcx", "compute it on the host, and pass the values"},
    {"malloc free", "allocate on the host, and pass a pointer"},
    {"vector string map optional tuple pair", "use a plain array or a struct"},
    {"curand* hiprand*", "use wavecast::RandomStream"},
});

bool matches_name(std::string_view pattern, std::string_view name) {
  if (pattern.ends_with('*')) return name.starts_with(pattern.substr(0, pattern.size() - 1));
  return name == pattern || name == fmt::format("{}f", pattern);
}

// The name that a line of Clang's or NVRTC's says is not declared, or nothing.
std::string_view missing_name(std::string_view line) {
  for (const std::string_view phrase :
       {"undeclared identifier '", "unknown type name '", "no member named '", "no type named '",
        "no template named '", "error: identifier \"", "has no member \""}) {
    const size_t at = line.find(phrase);
    if (at == std::string_view::npos) continue;
    const bool is_of_a_class = phrase.find("member") != std::string_view::npos &&
                               line.find("namespace") == std::string_view::npos;
    line.remove_prefix(at + phrase.size());
    return is_of_a_class ? "" : line.substr(0, identifier_length(line));
  }
  return "";
}

// NVRTC does not name the missing scope in "name::", but shows the source line, and below it a
// caret.
std::string_view name_at_caret(std::string_view message) {
  const size_t source = message.find('\n') + 1;
  const size_t marker = message.find('\n', source) + 1;
  const size_t caret = message.find('^', marker);
  if (source == 0 || marker == 0 || caret == std::string_view::npos) return "";
  const std::string_view rest = message.substr(source + caret - marker);
  return rest.substr(0, identifier_length(rest));
}

std::string advice_for(std::string_view name, std::string_view line, const Program& program,
                       const Target& target) {
  if (program.hip_header) {
    return "with hip_header, a kernel for AMD has only the names of hipRTC's built-in header";
  }
  for (const auto& [names, advice] : kSubstitutes) {
    const auto matches = [&](const std::string& pattern) { return matches_name(pattern, name); };
    if (std::ranges::any_of(split(names, " "), matches)) {
      return fmt::format("for {}, {}", name, advice);
    }
  }
  if (name == "std" || name == "cub" || name == "hipcub" ||
      line.find("in namespace") != std::string_view::npos ||
      line.find("error: namespace") != std::string_view::npos) {
    return "include its header; docs/familiar-names.md lists the parts of std, CUB and "
           "cooperative groups that there are";
  }
  if (std::ranges::count(Source(program, target).headers, "wavecast/familiar.h", &Header::name) ==
      0) {
    return fmt::format("if {} is CUDA's or HIP's, #include \"wavecast/familiar.h\"", name);
  }
  return fmt::format("if {} is CUDA's or HIP's, define it from those in docs/familiar-names.md",
                     name);
}

}  // namespace

std::string hint_for(std::string_view log, const Program& program, const Target& target) {
  const size_t error = log.find("error");
  if (error == std::string_view::npos) return "";
  const size_t start = log.rfind('\n', error) + 1;
  const std::string_view line = log.substr(start, log.find('\n', error) - start);
  if (line.starts_with("<entry>")) {
    return " (the entry names one kernel, with its template arguments, as sum<T> does given "
           "T=bf16)";
  }
  for (const std::string_view sign : {" in asm", "<inline asm>", "invalid instruction"}) {
    if (line.find(sign) != std::string_view::npos) {
      return " (assembly suits one vendor: put it under #ifdef __CUDA_ARCH__ or #ifdef __HIP__, "
             "beside a plain form)";
    }
  }
  const std::string_view name = line.find("name followed by \"::\"") != std::string_view::npos
                                    ? name_at_caret(log.substr(start))
                                    : missing_name(line);
  return name.empty() ? "" : fmt::format(" ({})", advice_for(name, line, program, target));
}

}  // namespace wavecast::jit
