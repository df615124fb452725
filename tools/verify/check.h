// A check: one line of `verify`'s report.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "runtime/warm/warm_plan.h"
#include "tools/verify/prepared_op.h"

namespace wavecast::verify {

// The seed and offset of stochastic rounding. The offset is just under 2^64, so that the position
// in the random stream wraps around inside a tensor.
constexpr uint64_t kSeed = 0x0123456789ABCDEF;
constexpr uint64_t kOffset = 0xFFFFFFFFFFFFFF00;

// The outcome of a check.
struct Tally {
  uint64_t compared = 0;
  uint64_t wrong = 0;
  std::string first_wrong;
  double max_ulps = -1;  // the largest error, if results need not be correctly rounded

  // Counts one result. `describe` is called only for the first wrong result.
  template <class Describe>
  void count(bool is_right, Describe describe) {
    ++compared;
    if (!is_right && wrong++ == 0) first_wrong = describe();
  }
};

// One comparison of a kernel with its reference.
struct Check {
  std::string kernel;  // a spec, or the name of a kernel that uses the device library
  std::string what;    // what is tried, such as "values"
  std::function<Tally(DeviceRef)> run;
  // The code objects that `run` needs, so that all checks' can be compiled in parallel beforehand.
  std::function<std::vector<runtime::WarmJob>(const jit::Destination&)> jobs;
};

// A check of one spec. `variants` are those to compile beforehand.
Check op_check(const runtime::Spec& spec, std::string what,
               std::function<Tally(const PreparedOp&)> run, std::vector<size_t> variants);

}  // namespace wavecast::verify
