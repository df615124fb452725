// The reciprocal instruction, on whose documented accuracy the ops' divisions rely.
#include <fmt/format.h>

#include <bit>
#include <cmath>

#include "tools/verify/library/check_kernel.h"

namespace wavecast::verify {
namespace {

constexpr const char* kReciprocals = R"(
#define WAVECAST_LANES 8
#include "wavecast/math/sum.h"
#include "wavecast/stages/division.h"
#include "wavecast/threads.h"
using namespace wavecast;

WAVECAST_GLOBAL void check(const float* x, float* estimates, float* refined) {
  const u32 i = block_index().x * threads_per_block() + thread_in_block();
  estimates[i] = stages::estimate_reciprocal(x[i]);
  refined[i] = stages::reciprocal(x[i]);
})";

constexpr uint32_t kReciprocalThreads = 256;
constexpr uint32_t kSignificands = 4096;

// The smallest and largest significands, whose reciprocals are the hardest to refine, and then
// scattered significands at each exponent that has a normal reciprocal.
std::vector<uint64_t> divisors() {
  std::vector<uint64_t> codes;
  for (uint32_t i = 0; i < kSignificands; ++i) {
    codes.push_back(0x3F800000 + i);
    codes.push_back(0x3FFFFFFF - i);
    for (uint32_t part = 0; part < 4; ++part) {
      const uint32_t number = 4 * i + part;
      codes.push_back((2 + number % 250) << 23 | (number * 0x9E3779B1) >> 9);
    }
  }
  return codes;
}

Tally check_reciprocals(const CheckKernel& kernel) {
  const std::vector<uint64_t> codes = divisors();
  const DeviceCodes x(kernel.device, 32, codes);
  const DeviceCodes estimates(kernel.device, 32, codes.size());
  const DeviceCodes refined(kernel.device, 32, codes.size());
  kernel.function.launch({codes.size() / kReciprocalThreads, kReciprocalThreads}, x.data(),
                         estimates.data(), refined.data());
  const std::vector<uint64_t> rough = estimates.read();
  const std::vector<uint64_t> fine = refined.read();
  const auto real = [](uint64_t code) { return std::bit_cast<float>(static_cast<uint32_t>(code)); };
  Tally tally;
  for (size_t i = 0; i < codes.size(); ++i) {
    const double exact = 1 / double{real(codes[i])};
    const double ulp = std::ldexp(1.0, std::ilogb(exact) - 23);
    tally.count(
        std::abs(real(rough[i]) - exact) <= ulp && real(fine[i]) == static_cast<float>(exact), [&] {
          return fmt::format("1 / {:a} is estimated as {:a}, and refined to {:a}", real(codes[i]),
                             real(rough[i]), real(fine[i]));
        });
  }
  return tally;
}

}  // namespace

std::vector<Check> reciprocal_checks() {
  return {kernel_check("reciprocal", kReciprocals, "", "within 1 ulp, and exact once refined",
                       check_reciprocals)};
}

}  // namespace wavecast::verify
