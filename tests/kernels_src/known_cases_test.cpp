// Published bugs and slips in widely used headers, and the rules for special values.
#include <bit>
#include <cfenv>
#include <cmath>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "tests/support/support.h"

namespace wavecast::test {
namespace {

uint64_t bits(float value) { return std::bit_cast<uint32_t>(value); }

// The result on every path: vector and scalar, native and portable, CPU and GPU form.
testing::AssertionResult gives(const char* from, uint64_t code, const char* to,
                               long double expected, CastOptions options = {}) {
  static const Context kVectors;
  static const Context kLanes({.warp_size = 64});
  for (const Context* context : {&kVectors, &kLanes}) {
    for (const bool portable : {false, true}) {
      options.portable = portable;
      for (const uint64_t result :
           cast_codes(*context, type_named(from), type_named(to), std::vector(67, code), options)) {
        const long double value = type_named(to).value(result);
        const bool same = std::isnan(expected)
                              ? std::isnan(value)
                              : value == expected && std::signbit(value) == std::signbit(expected);
        if (!same) {
          return testing::AssertionFailure() << "got " << value << ", portable " << portable;
        }
      }
    }
  }
  return testing::AssertionSuccess();
}

TEST(KnownCases, Fp4TiesGoToEven) {
  EXPECT_TRUE(gives("f32", bits(0.25F), "e2m1", 0));
  EXPECT_TRUE(gives("f32", bits(1.25F), "e2m1", 1));
  EXPECT_TRUE(gives("f32", bits(2.5F), "e2m1", 2));
  EXPECT_TRUE(gives("f32", bits(5.0F), "e2m1", 4));
  EXPECT_TRUE(gives("f32", bits(0.25F) + 1, "e2m1", 0.5));
}

TEST(KnownCases, NothingIsRoundedTwice) {
  EXPECT_TRUE(gives("f64", std::bit_cast<uint64_t>(1 + 0x1p-11 + 0x1p-30), "f16", 1.0009765625));
  EXPECT_TRUE(gives("f32", bits(1.0625F + 0x1p-20F), "e4m3fn", 1.125));
  EXPECT_TRUE(gives("i64", (1ULL << 62) + (1ULL << 54) + 1, "bf16", 0x1.02p62L));
}

TEST(KnownCases, OverflowIsTestedAfterRounding) {
  EXPECT_TRUE(gives("f32", bits(449), "e4m3fn", 448, {.saturate = false}));
  EXPECT_TRUE(gives("f32", bits(464), "e4m3fn", 448, {.saturate = false}));
  EXPECT_TRUE(gives("f32", bits(465), "e4m3fn", NAN, {.saturate = false}));
}

TEST(KnownCases, PackedFp8Saturates) {
  EXPECT_TRUE(gives("f32", bits(1000), "e4m3fn", 448));
  EXPECT_TRUE(gives("f32", bits(1000), "e4m3fnuz", 240));
  EXPECT_TRUE(gives("f32", bits(-1e6F), "e5m2", -57344));
  EXPECT_TRUE(gives("f32", bits(INFINITY), "e5m2fnuz", 57344));
}

TEST(KnownCases, Bf16KeepsNanAndRounds) {
  EXPECT_TRUE(gives("f32", 0x7F800001, "bf16", NAN));
  EXPECT_TRUE(gives("f32", 0x7FFF8C22, "bf16", NAN));
  EXPECT_TRUE(gives("f32", 0x3F80C000, "bf16", std::bit_cast<float>(0x3F810000)));
}

TEST(KnownCases, F16HasSubnormalsAndInfinity) {
  EXPECT_TRUE(gives("f32", bits(1e-7F), "f16", 2 * 0x1p-24));
  EXPECT_TRUE(gives("f32", bits(70000), "f16", INFINITY));
  EXPECT_TRUE(gives("f32", bits(-0.0F), "f16", -0.0));
}

TEST(KnownCases, FnuzHasNanWhereMinusZeroWouldBe) {
  EXPECT_TRUE(gives("e4m3fnuz", 0x80, "f32", NAN));
  EXPECT_TRUE(gives("e5m2fnuz", 0x80, "f32", NAN));
  EXPECT_TRUE(gives("f32", bits(-1e-9F), "e4m3fnuz", 0));
}

TEST(KnownCases, FormatsWithoutNanGiveMinusZeroAndAlwaysSaturate) {
  EXPECT_TRUE(gives("f32", bits(NAN), "e2m1", -0.0));
  EXPECT_TRUE(gives("f32", bits(1e9F), "e3m2", 28, {.saturate = false}));
}

TEST(KnownCases, E8m0SendsTiesUpAndHasNoZero) {
  EXPECT_TRUE(gives("f32", bits(3), "e8m0", 4));
  EXPECT_TRUE(gives("f32", bits(6), "e8m0", 8));
  EXPECT_TRUE(gives("f32", bits(-1), "e8m0", NAN));
  EXPECT_TRUE(gives("f32", bits(0), "e8m0", 0x1p-127));
  EXPECT_TRUE(gives("f32", bits(0), "e8m0", NAN, {.saturate = false}));
}

TEST(KnownCases, IntegerDefaultsFollowC) {
  EXPECT_TRUE(gives("f32", bits(-2.9F), "i8", -2));
  EXPECT_TRUE(gives("f32", bits(300), "i8", 127));
  EXPECT_TRUE(gives("f32", bits(NAN), "i8", 0));
  EXPECT_TRUE(gives("i32", 300, "i8", 44));
  EXPECT_TRUE(gives("f32", bits(0.5F), "bool", 1));
  EXPECT_TRUE(gives("f32", bits(NAN), "bool", 1));
}

TEST(FloatEnvironment, NeitherChangesResultsNorIsChanged) {
  std::fenv_t saved{};
  std::fegetenv(&saved);
  const Context context({.cpu_threads = 1});
  const std::vector<uint64_t> codes(64, bits(1.01F));
  const std::vector<uint64_t> subnormals(64, 1);
  std::fesetround(FE_UPWARD);
#ifdef __x86_64__
  const unsigned flush_to_zero = _mm_getcsr() | 0x8040;
  _mm_setcsr(flush_to_zero);
#endif
  const auto narrowed = cast_codes(context, type_named("f32"), type_named("e5m2fnuz"), codes);
  const auto widened = cast_codes(context, type_named("f32"), type_named("f64"), subnormals);
#ifdef __x86_64__
  EXPECT_EQ(_mm_getcsr() | 0x3F, flush_to_zero | 0x3F);
#endif
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetenv(&saved);
  EXPECT_EQ(narrowed, std::vector<uint64_t>(64, 0x40));
  EXPECT_EQ(widened, std::vector(64, std::bit_cast<uint64_t>(0x1p-149)));
}

}  // namespace
}  // namespace wavecast::test
