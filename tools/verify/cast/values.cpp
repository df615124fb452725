// Checks of a cast's results, on contiguous tensors.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "runtime/ops/cast.h"
#include "tools/verify/cast/checks.h"
#include "tools/verify/codes.h"
#include "tools/verify/host_launcher.h"

namespace wavecast::verify {
namespace {

namespace cast = runtime::cast;
using runtime::format_of;

uint64_t code_mask(Dtype dtype) { return ~uint64_t{0} >> (64 - format_of(dtype).bits); }

// Every code of a format of up to `all_up_to_bits`. For a wider format: the codes around zero, 1
// and the ends of the range, and random codes.
std::vector<uint64_t> some_codes(Dtype dtype, int all_up_to_bits, std::mt19937_64& random) {
  std::vector<uint64_t> codes;
  if (format_of(dtype).bits <= all_up_to_bits) {
    codes.resize(code_mask(dtype) + 1);
    std::iota(codes.begin(), codes.end(), 0);
    return codes;
  }
  for (const long double anchor : {0.0L, -0.0L, 1.0L, largest(dtype), lowest(dtype)}) {
    const uint64_t code = round_to(dtype, anchor, Round::toward_zero, true);
    for (int step = -4; step <= 4; ++step) codes.push_back((code + step) & code_mask(dtype));
  }
  for (int i = 0; i < 512; ++i) {
    codes.push_back((random() & code_mask(dtype)) >>
                    (i % 2 == 0 ? 0 : random() % format_of(dtype).bits));
  }
  return codes;
}

// The distance from this value to the next one away from zero.
long double spacing(Dtype dtype, long double value) {
  const Format& format = format_of(dtype);
  if (!runtime::is_float(dtype)) return 1;
  return std::ldexp(1.0L, std::max(value == 0 ? -format.bias : std::ilogb(value), 1 - format.bias) -
                              format.mantissa_bits);
}

// Checks the results of consecutive input codes. Rounding is monotonic, so if two f32 codes of one
// sign give the same result, every code between them does. The slow reference is therefore needed
// only to find where each run of equal results ends.
class RangeChecker {
 public:
  RangeChecker(const Conversion& conversion, int bits, Tally& tally)
      : conversion_(conversion), bits_(bits), tally_(tally) {}

  // `results` are those of the `count` codes from `base` up.
  void check(std::string_view results, uint64_t base, uint64_t count) {
    const bool wraps = !runtime::is_float(conversion_.to) && !conversion_.saturate;
    const bool monotonic =
        conversion_.from == Dtype::f32 && conversion_.round != Round::stochastic && !wraps;
    for (uint64_t first = 0; first < count;) {
      const uint64_t expected = conversion_(base + first, random_bits(kSeed, base + first));
      const uint64_t end =
          monotonic ? end_of_run(base + first, base + count, expected) - base : first + 1;
      check_run(results, base, first, end, expected);
      first = end;
    }
  }

 private:
  [[nodiscard]] uint64_t end_of_run(uint64_t first, uint64_t limit, uint64_t expected) const {
    const auto agrees = [&](uint64_t code) { return conversion_(code) == expected; };
    uint64_t step = 1;
    while (first + step < limit && agrees(first + step)) step *= 2;
    uint64_t inside = first + step / 2;
    uint64_t outside = std::min(first + step, limit);
    while (outside - inside > 1) {
      const uint64_t middle = std::midpoint(inside, outside);
      (agrees(middle) ? inside : outside) = middle;
    }
    return outside;
  }

  void check_run(std::string_view results, uint64_t base, uint64_t first, uint64_t end,
                 uint64_t expected) {
    uint64_t accepted = expected;  // or, for a NaN, the last NaN code that the kernel gave
    uint64_t matches = 0;
    for (uint64_t i = first; i < end; ++i) {
      const uint64_t actual = read_code(results, bits_, i);
      if (actual == accepted) {
        ++matches;
      } else {
        compare_cast(tally_, conversion_, base + i, expected, actual);
        if (same_result(conversion_.to, expected, actual)) accepted = actual;
      }
    }
    tally_.compared += matches;
  }

  const Conversion& conversion_;
  int bits_;
  Tally& tally_;
};

}  // namespace

Conversion conversion_of(const runtime::Spec& spec) {
  return {.from = spec.get<Dtype>(cast::kFrom),
          .to = spec.get<Dtype>(cast::kTo),
          .round = cast::rounding(spec),
          .saturate = cast::saturates(spec)};
}

void compare_cast(Tally& tally, const Conversion& conversion, uint64_t input, uint64_t expected,
                  uint64_t actual) {
  ++tally.compared;
  if (same_result(conversion.to, expected, actual) || tally.wrong++ > 0) return;
  const auto show = [](Dtype dtype, uint64_t code) {
    return fmt::format("{:#x} ({})", code, static_cast<double>(value_of(dtype, code)));
  };
  tally.first_wrong = fmt::format("{} gave {}, not {}", show(conversion.from, input),
                                  show(conversion.to, actual), show(conversion.to, expected));
}

std::vector<uint64_t> sample_codes(Dtype from, Dtype to) {
  std::mt19937_64 random(kSeed);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  std::vector<uint64_t> codes = some_codes(from, 16, random);
  if (format_of(from).bits <= 16) return codes;
  for (const uint64_t result : some_codes(to, 8, random)) {
    const long double value = value_of(to, result);
    if (!std::isfinite(value)) continue;
    for (const long double boundary :
         {value, value + std::copysign(spacing(to, value) / 2, value)}) {
      const uint64_t code = round_to(from, boundary, Round::toward_zero, true);
      for (int step = -1; step <= 1; ++step) codes.push_back((code + step) & code_mask(from));
    }
  }
  return codes;
}

Tally check_cast_values(const PreparedOp& op) {
  const Conversion conversion = conversion_of(op.spec);
  std::vector<uint64_t> codes = sample_codes(conversion.from, conversion.to);
  // Repeats 67 codes, so that every code goes through a whole pack and the scalar tail runs too.
  for (size_t i = 0, count = codes.size() + 67; codes.size() < count; ++i) {
    codes.push_back(codes[i]);
  }
  HostLauncher launcher(op);
  const std::string_view results =
      launcher.launch(pack_codes(codes, cast::input_bits(op.spec)), codes.size(), kSeed, kOffset);
  Tally tally;
  for (size_t i = 0; i < codes.size(); ++i) {
    compare_cast(tally, conversion, codes[i], conversion(codes[i], random_bits(kSeed, kOffset + i)),
                 read_code(results, cast::output_bits(op.spec), i));
  }
  return tally;
}

Tally check_cast_of_every_input(const PreparedOp& op) {
  if (cast::input_bits(op.spec) <= 16) return check_cast_values(op);
  // In an aligned chunk of this size, all f32 codes have one sign, and all or none are finite.
  constexpr uint64_t kChunk = 1 << 20;
  const Conversion conversion = conversion_of(op.spec);
  HostLauncher launcher(op);
  std::vector<uint32_t> codes(kChunk);
  Tally tally;
  RangeChecker checker(conversion, cast::output_bits(op.spec), tally);
  // Wrong results are slow to count, so stop after the first chunk that has any.
  for (uint64_t base = 0; base <= UINT32_MAX && tally.wrong == 0; base += kChunk) {
    for (uint32_t i = 0; i < kChunk; ++i) codes[i] = static_cast<uint32_t>(base) + i;
    checker.check(launcher.launch({reinterpret_cast<const char*>(codes.data()), kChunk * 4}, kChunk,
                                  kSeed, base),
                  base, kChunk);
  }
  return tally;
}

}  // namespace wavecast::verify
