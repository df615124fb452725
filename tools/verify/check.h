#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "runtime/context.h"
#include "runtime/spec.h"
#include "runtime/warm.h"

namespace wavecast::verify {

constexpr uint64_t kSeed = 0x0123456789ABCDEF;
// Close below a carry, so that the random stream's position wraps.
constexpr uint64_t kOffset = 0xFFFFFFFFFFFFFF00;

struct Tally {
  uint64_t compared = 0;
  uint64_t wrong = 0;
  std::string first_wrong;
  double max_ulps = -1;  // for results that need not be correctly rounded

  // Counts one result. `describe` is called for the first wrong one.
  template <class Describe>
  void count(bool is_right, Describe describe) {
    ++compared;
    if (!is_right && wrong++ == 0) first_wrong = describe();
  }
};

// One comparison of a kernel with the reference.
struct Check {
  std::string kernel;
  std::string what;
  std::function<Tally(runtime::Context&, runtime::Device&)> run;
  // What to compile beforehand, side by side with other checks' kernels.
  std::function<std::vector<runtime::WarmJob>(const jit::Destination&)> jobs;
};

Check op_check(const runtime::Spec& spec, std::string what,
               std::function<Tally(runtime::Kernel&)> run, std::vector<size_t> variants);

// Each distinct spec of the op that the lines of key=value words name.
std::set<runtime::Spec> specs_of(const std::string& op, std::span<const char* const> lines,
                                 const jit::Target& target);

// With no key=value words, these are the op's standard checks.
std::vector<Check> cast_checks(const runtime::Words& words, const jit::Target& target,
                               bool exhaustive);
std::vector<Check> math_checks(const runtime::Words& words, const jit::Target& target,
                               bool exhaustive);
std::vector<Check> map_checks(const runtime::Words& words, const jit::Target& target);

std::vector<Check> fnuz_checks(runtime::Words words, const jit::Target& target);
std::vector<Check> row_checks(runtime::Words words, const jit::Target& target);

// The device library, through users' kernels.
std::vector<Check> warp_checks();
std::vector<Check> memory_checks();
std::vector<Check> familiar_checks();
std::vector<Check> reciprocal_checks();

// The first word is an op or "library". With no words, it is all of them.
std::vector<Check> checks_for(const runtime::Words& words, const jit::Target& target,
                              bool exhaustive);

}  // namespace wavecast::verify
