#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "tests/support/support.h"

namespace wavecast::test {
namespace {

using Codes = std::vector<uint64_t>;

CastOptions stochastic(uint64_t seed, uint64_t offset = 0) {
  return {.round = WAVECAST_ROUND_STOCHASTIC, .seed = {seed}, .offset = {offset}};
}

Codes repeated(float value, size_t count) {
  Codes codes(count, std::bit_cast<uint32_t>(value));
  return codes;
}

Codes random_floats(size_t count) {
  std::mt19937 random(count);
  std::normal_distribution<float> normal;
  Codes codes(count);
  for (uint64_t& code : codes) code = std::bit_cast<uint32_t>(normal(random));
  return codes;
}

Codes to_fp8(const Context& context, std::span<const uint64_t> codes, const CastOptions& options) {
  return cast_codes(context, type_named("f32"), type_named("e4m3fn"), codes, options);
}

TEST(Stochastic, IsUnbiased) {
  struct Case {
    const char* to;
    float value;
    double below;
    double above;
  };
  constexpr size_t kCount = 1 << 20;
  const Context context;
  for (const Case& c :
       {Case{"e4m3fn", 1.03F, 1, 1.125}, Case{"e4m3fn", -300.7F, -320, -288},
        Case{"e4m3fn", 1e-5F, 0, 0x1p-9}, Case{"e2m1", 4.9F, 4, 6}, Case{"e8m0", 5, 4, 8},
        Case{"bf16", 1.001F, 1, 1 + 0x1p-7}, Case{"i8", -2.25F, -3, -2}}) {
    const Type& to = type_named(c.to);
    double ups = 0;
    for (const uint64_t code :
         cast_codes(context, type_named("f32"), to, repeated(c.value, kCount), stochastic(7))) {
      ASSERT_TRUE(to.value(code) == c.below || to.value(code) == c.above) << c.to;
      ups += to.value(code) == c.above ? 1 : 0;
    }
    const double p = (c.value - c.below) / (c.above - c.below);
    EXPECT_NEAR(ups, p * kCount, 4 * std::sqrt(kCount * p * (1 - p))) << c.to << " " << c.value;
  }
}

TEST(Stochastic, NeighboursAndSeedsAreUncorrelated) {
  constexpr size_t kCount = 1 << 18;
  const Context context;
  const Codes tie = repeated(1.0625F, 2 * kCount);
  const Codes first = to_fp8(context, tie, stochastic(1));
  const auto expect_half_agree = [&](const Codes& other, size_t lag) {
    double agree = 0;
    for (size_t i = 0; i < kCount; ++i) agree += first[i] == other[i + lag] ? 1 : 0;
    EXPECT_NEAR(agree, kCount / 2.0, 4 * std::sqrt(kCount / 4.0)) << "lag " << lag;
  };
  for (const size_t lag : {1, 2, 8, 32, 4096, 65536}) expect_half_agree(first, lag);
  expect_half_agree(to_fp8(context, tie, stochastic(2)), 0);
  expect_half_agree(to_fp8(context, tie, stochastic(1, uint64_t{1} << 32)), 0);
}

TEST(Stochastic, DoesNotDependOnThreadsWarpsOrHowTheTensorIsSplit) {
  const Codes codes = random_floats(500'003);
  const Context one_thread({.cpu_threads = 1});
  const Codes whole = to_fp8(one_thread, codes, stochastic(9));
  EXPECT_EQ(to_fp8(Context({.cpu_threads = 5}), codes, stochastic(9)), whole);
  EXPECT_EQ(to_fp8(Context({.warp_size = 32}), codes, stochastic(9)), whole);
  EXPECT_EQ(to_fp8(Context({.warp_size = 64, .cpu_threads = 3}), codes, stochastic(9)), whole);
  for (const ptrdiff_t cut : {1, 37, 131'073}) {
    EXPECT_EQ(to_fp8(one_thread, std::span(codes).subspan(cut), stochastic(9, cut)),
              Codes(whole.begin() + cut, whole.end()));
  }
}

TEST(Stochastic, ReadsSeedAndOffsetThroughPointers) {
  const Context context;
  const Codes codes = random_floats(1000);
  const uint64_t seed = 5;
  const uint64_t offset = 70;
  EXPECT_EQ(
      to_fp8(context, codes,
             {.round = WAVECAST_ROUND_STOCHASTIC, .seed = {0, &seed}, .offset = {7, &offset}}),
      to_fp8(context, codes, stochastic(5, 77)));
}

// SplitMix64 starts at 0xE220A8397B1DCDAF for seed 0, and fmix32 maps 0 to 0 and 1 to 0x514E28B7.
// So one offset gives random bits of 0, and 2^32 further on they are 0x514E28B7.
TEST(Stochastic, UsesThePublishedGenerators) {
  const Context context;
  const uint64_t origin = 0 - 0xE220A8397B1DCDAF;
  const auto rounds_up = [&](uint64_t offset, uint64_t fraction) {
    const Codes input{std::bit_cast<uint64_t>(static_cast<double>(fraction) * 0x1p-32)};
    return cast_codes(context, type_named("f64"), type_named("i8"), input, stochastic(0, offset)) ==
           Codes{1};
  };
  EXPECT_FALSE(rounds_up(origin, 0xFFFFFFFF));
  EXPECT_TRUE(rounds_up(origin + (uint64_t{1} << 32), 0x100000000 - 0x514E28B7));
  EXPECT_FALSE(rounds_up(origin + (uint64_t{1} << 32), 0xFFFFFFFF - 0x514E28B7));
}

}  // namespace
}  // namespace wavecast::test
