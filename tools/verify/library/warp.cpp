// Shuffles and reductions, in whole and part-filled warps.
#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <random>

#include "tools/verify/library/check_kernel.h"
#include "tools/verify/math_reference.h"
#include "tools/verify/reference.h"

namespace wavecast::verify {
namespace {

constexpr const char* kShuffles = R"(
#include "wavecast/packs.h"
#include "wavecast/shuffle.h"
using namespace wavecast;
using V = If<LANES == 2, Pair<T>, T>;

WAVECAST_GLOBAL void check(const V* in, V* out, int width, int step) {
  const u32 t = thread_in_block();
  out[4 * t] = shuffle(in[t], t * 5 + step, width);
  out[4 * t + 1] = shuffle_up(in[t], step, width);
  out[4 * t + 2] = shuffle_down(in[t], step, width);
  out[4 * t + 3] = shuffle_xor(in[t], step, width);
})";

constexpr const char* kReductions = R"(
#include "wavecast/reduce.h"
using namespace wavecast;
using V = If<LANES == 2, Pair<T>, T>;

// A width of 0 means the whole block. A thread whose bit is set in `early_exits` returns at once.
WAVECAST_GLOBAL void check(const V* in, V* out, int width, u64 early_exits) {
  const u32 t = thread_in_block();
  if ((early_exits >> t % 64) & 1) return;
  out[3 * t] = width == 0 ? block_sum(in[t]) : warp_sum(in[t], width);
  out[3 * t + 1] = width == 0 ? block_min(in[t]) : warp_min(in[t], width);
  out[3 * t + 2] = width == 0 ? block_max(in[t]) : warp_max(in[t], width);
})";

// What each thread holds: one number, or a Pair.
struct ValueType {
  Dtype dtype;
  size_t lanes;

  [[nodiscard]] int bits() const { return runtime::width_of(dtype, false); }
  [[nodiscard]] std::string parameters() const {
    return fmt::format("T={} LANES={}", runtime::name_of(dtype), lanes);
  }

  // All values of a lane have one sign, so that reading an inactive thread as zero would change a
  // minimum or maximum.
  [[nodiscard]] std::vector<uint64_t> sample(size_t threads) const {
    std::mt19937 random(threads);
    std::uniform_real_distribution<double> size(1, 100);
    std::vector<uint64_t> codes(threads * lanes);
    for (size_t i = 0; i < codes.size(); ++i) {
      const bool negative = lowest(dtype) < 0 && (i % lanes + threads) % 2 == 1;
      codes[i] =
          round_to(dtype, negative ? -size(random) : size(random), Round::nearest_even, true);
    }
    return codes;
  }
};

// The threads that shuffle, shuffle_up, shuffle_down and shuffle_xor read from in kShuffles.
std::array<size_t, 4> shuffle_sources(size_t thread, size_t width, size_t step) {
  const size_t first = thread / width * width;
  const auto within = [&](size_t source) { return source - first < width ? source : thread; };
  return {first + (thread * 5 + step) % width, within(thread - step), within(thread + step),
          within(thread ^ step)};
}

void check_shuffle_launch(const CheckKernel& kernel, ValueType type, size_t threads, size_t width,
                          size_t step, Tally& tally) {
  const std::vector<uint64_t> codes = type.sample(threads);
  const DeviceCodes in(kernel.device, type.bits(), codes);
  const DeviceCodes out(kernel.device, type.bits(), codes.size() * 4);
  kernel.function.launch({1, threads}, in.data(), out.data(), static_cast<int>(width),
                         static_cast<int>(step));
  const std::vector<uint64_t> results = out.read();
  for (size_t i = 0; i < results.size(); ++i) {
    const size_t thread = i / type.lanes / 4;
    const size_t kind = i / type.lanes % 4;
    const size_t source = shuffle_sources(thread, width, step).at(kind);
    if (source >= threads) continue;
    tally.count(results[i] == codes[source * type.lanes + i % type.lanes], [&] {
      return fmt::format(
          "thread {} of {} did not get thread {}'s value from shuffle{} by {} at width {}", thread,
          threads, source, std::array{"", "_up", "_down", "_xor"}.at(kind), step, width);
    });
  }
}

Tally check_shuffles(const CheckKernel& kernel, ValueType type) {
  Tally tally;
  const size_t warp = kernel.warp_size();
  for (const size_t threads : {2 * warp, warp + 11}) {
    for (const size_t width : {size_t{1}, size_t{8}, warp / 2, warp}) {
      for (const size_t step : {size_t{1}, size_t{5}, warp / 2}) {
        check_shuffle_launch(kernel, type, threads, width, step, tally);
      }
    }
  }
  return tally;
}

// The documented order: reduce each half, then combine the two. An inactive thread is nullopt.
std::optional<long double> reduce_tree(std::span<const std::optional<long double>> values,
                                       const MathReference<long double>& combine, Dtype working) {
  if (values.size() == 1) return values[0];
  const auto low = reduce_tree(values.first(values.size() / 2), combine, working);
  const auto high = reduce_tree(values.last(values.size() / 2), combine, working);
  if (!low || !high) return low ? low : high;
  return value_of(working,
                  round_to(working, combine({*low, *high, 0}), Round::nearest_even, false));
}

void check_reduction_launch(const CheckKernel& kernel, ValueType type, size_t threads, size_t width,
                            uint64_t early_exits, Tally& tally) {
  const Dtype dtype = type.dtype;
  const std::vector<uint64_t> codes = type.sample(threads);
  const DeviceCodes in(kernel.device, type.bits(), codes);
  const DeviceCodes out(kernel.device, type.bits(), codes.size() * 3);
  kernel.function.launch({1, threads}, in.data(), out.data(), static_cast<int>(width), early_exits);
  const std::vector<uint64_t> results = out.read();
  const auto is_active = [&](size_t thread) {
    return thread < threads && ((early_exits >> (thread % 64)) & 1) == 0;
  };
  const size_t group = width == 0 ? 1024 : width;
  for (size_t part = 0; part < (threads + group - 1) / group * 3 * type.lanes; ++part) {
    const size_t lane = part % type.lanes;
    const size_t kind = part / type.lanes % 3;
    const size_t first = part / type.lanes / 3 * group;
    std::vector<std::optional<long double>> values(group);
    for (size_t i = 0; i < group; ++i) {
      if (is_active(first + i)) {
        values[i] = value_of(dtype, codes[(first + i) * type.lanes + lane]);
      }
    }
    const char* name = std::array{"add", "min", "max"}.at(kind);
    const auto reduced = reduce_tree(values, {name, Round::nearest_even},
                                     runtime::is_math_float(dtype) ? Dtype::f32 : dtype);
    const uint64_t expected = round_to(dtype, reduced.value_or(0), Round::nearest_even,
                                       runtime::is_float(dtype) && type.bits() == 8);
    for (size_t thread = first; thread < first + group; ++thread) {
      if (!is_active(thread)) continue;
      const uint64_t actual = results[(thread * 3 + kind) * type.lanes + lane];
      tally.count(actual == expected, [&] {
        return fmt::format("{} at width {} gave thread {} of {} {:g}, not {:g}", name, width,
                           thread, threads, value_of(dtype, actual), value_of(dtype, expected));
      });
    }
  }
}

Tally check_reductions(const CheckKernel& kernel, ValueType type) {
  Tally tally;
  const size_t warp = kernel.warp_size();
  for (const size_t threads : {1, 19, 64, 101, 328, 1024}) {
    check_reduction_launch(kernel, type, threads, 0, 0, tally);
    for (const size_t width : {size_t{4}, warp}) {
      for (const uint64_t early_exits : {uint64_t{0}, uint64_t{0x9F00'52F1'00FF'3A0D}}) {
        if (threads < 200) check_reduction_launch(kernel, type, threads, width, early_exits, tally);
      }
    }
  }
  return tally;
}

}  // namespace

std::vector<Check> warp_checks() {
  std::vector<Check> checks;
  for (const ValueType type : {ValueType{Dtype::f16, 1},
                               {Dtype::f16, 2},
                               {Dtype::bf16, 1},
                               {Dtype::bf16, 2},
                               {Dtype::e4m3fn, 1},
                               {Dtype::f32, 1},
                               {Dtype::f64, 1},
                               {Dtype::i32, 2}}) {
    checks.push_back(
        kernel_check("shuffles", kShuffles, type.parameters(), "whole and part-filled warps",
                     [type](const CheckKernel& kernel) { return check_shuffles(kernel, type); }));
    checks.push_back(
        kernel_check("reductions", kReductions, type.parameters(), "warps, groups and blocks",
                     [type](const CheckKernel& kernel) { return check_reductions(kernel, type); }));
  }
  return checks;
}

}  // namespace wavecast::verify
