// The number types in host code. This file is built with -ffast-math.
#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>
#include <random>
#include <sstream>
#include <type_traits>
#include <unordered_set>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "tests/support/number_oracle.h"
#include "wavecast/number.hpp"

namespace wavecast::test {
namespace {

// Runs `work` as a careless host would: rounding down, and with subnormals flushed.
template <class Work>
auto in_hostile_environment(Work work) {
  std::fenv_t saved;
  std::fegetenv(&saved);
  std::fesetround(FE_DOWNWARD);
#ifdef __x86_64__
  _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
  auto result = work();
  std::fesetenv(&saved);
  return result;
}

template <class T>
class Floats : public testing::Test {
 protected:
  using F = FormatTraits<T>;
  static constexpr const char* kName = kFormats[static_cast<int>(kDtypeOf<T>)].name;

  template <class Operation>
  static void expect_exact(const std::string& function, wavecast_round round, Operation operation) {
    std::mt19937_64 random(F::kBits);
    const auto results = in_hostile_environment([&] {
      std::vector<std::array<uint64_t, 4>> all;
      for (int i = 0; i < 20'000; ++i) {
        const auto draw = [&] { return Lanes<T>::from_code(random() & kLowMask<F::kBits>); };
        const T a = draw();
        const T b = i % 8 == 0 ? a : draw();
        const T c = draw();
        const auto result = operation(a, b, c);
        all.push_back({Lanes<T>::code(a), Lanes<T>::code(b), Lanes<T>::code(c),
                       Lanes<std::remove_const_t<decltype(result)>>::code(result)});
      }
      return all;
    });
    EXPECT_TRUE(are_results_of(function, kName,
                               {round, F::kBits <= 8 && !function.starts_with("min")}, results));
  }
};

using FloatTypes = testing::Types<f16, bf16, e5m2, e4m3fn, e5m2fnuz, e2m3, e2m1, e8m0, float>;
TYPED_TEST_SUITE(Floats, FloatTypes);

TYPED_TEST(Floats, RoundOnceWhateverTheEnvironment) {
  using T = TypeParam;
  constexpr wavecast_round kNearest = WAVECAST_ROUND_NEAREST_EVEN;
  this->expect_exact("add", kNearest, [](T a, T b, T) { return add(a, b); });
  this->expect_exact("sub", kNearest, [](T a, T b, T) { return sub(a, b); });
  this->expect_exact("sub", WAVECAST_ROUND_DOWN,
                     [](T a, T b, T) { return sub<Round::down>(a, b); });
  this->expect_exact("add", WAVECAST_ROUND_UP, [](T a, T b, T) { return add<Round::up>(a, b); });
  this->expect_exact("mul", kNearest, [](T a, T b, T) { return mul(a, b); });
  this->expect_exact("div", WAVECAST_ROUND_UP, [](T a, T b, T) { return div<Round::up>(a, b); });
  this->expect_exact("fma", kNearest, [](T a, T b, T c) { return fma(a, b, c); });
  this->expect_exact("fma_clamped", WAVECAST_ROUND_ODD,
                     [](T a, T b, T c) { return fma_clamped<Round::odd>(a, b, c); });
  this->expect_exact("min", kNearest, [](T a, T b, T) { return wavecast::min(a, b); });
  this->expect_exact("le", kNearest, [](T a, T b, T) { return le(a, b); });
  this->expect_exact("ne", kNearest, [](T a, T b, T) { return ne(a, b); });
}

TYPED_TEST(Floats, HaveTraitsThatMatchTheirValues) {
  using T = TypeParam;
  using F = FormatTraits<T>;
  static_assert(std::is_trivially_copyable_v<T> && sizeof(T) == sizeof(typename F::Storage));
  const Type& type = type_named(this->kName);
  EXPECT_EQ(type.value(F::kMax), type.max);
  EXPECT_EQ(type.value(F::kOne), 1);
  EXPECT_EQ(type.value(F::kMinNormal), std::ldexp(1.0L, F::kMinExponent));
  EXPECT_EQ(F::kMaxExponent, std::ilogb(type.max));
  EXPECT_EQ(F::kMantissaBits, type.mantissa_bits);
  EXPECT_EQ(F::kBias, type.bias);
  EXPECT_EQ(F::kSignMask + F::kExponentMask + F::kMantissaMask, type.mask());
  EXPECT_EQ(F::kHasInf, type.kind == Kind::ieee);
  EXPECT_EQ(F::kHasZero, type.kind != Kind::e8m0);
  EXPECT_EQ(describe(type, F::kNan) == "nan", type.kind != Kind::finite);
  EXPECT_EQ(describe(type, F::kInf) == "inf", F::kHasInf);
  EXPECT_EQ(describe(type, F::kNegativeZero) == "-0", F::kHasNegativeZero);
  if (!F::kHasSubnormals) return;
  EXPECT_EQ(type.value(F::kLowest), -type.max);
  EXPECT_EQ(type.value(F::kMinSubnormal) + type.value(F::kMaxSubnormal), type.value(F::kMinNormal));
}

TEST(Numbers, CompareByValue) {
  const f16 nan = std::numeric_limits<f16>::quiet_NaN();
  EXPECT_TRUE(-2_f16 < -1_f16);
  EXPECT_FALSE(nan == nan);  // NOLINT(misc-redundant-expression)
  EXPECT_TRUE(0_f16 == -0_f16);
  EXPECT_FALSE(isnan(1_f16));
  EXPECT_TRUE(isinf(f16(70000)));
  EXPECT_EQ((std::unordered_set{0_bf16, -0_bf16, 1_bf16}.size()), 2);
}

TEST(Numbers, AreMadeWithOneRounding) {
  EXPECT_EQ(bf16(bit_cast<float>(0x3F80C000U)).to_bits(), 0x3F81);
  EXPECT_EQ(f16(1 + 0x1p-11 + 0x1p-30).to_bits(), 0x3C01);
  EXPECT_EQ(e4m3fn(1000.0F).to_bits(), 0x7E);
  EXPECT_EQ(bf16((1LL << 60) + (1LL << 52) + 1).to_bits(), 0x5D81);
  EXPECT_EQ((convert<e4m3fn, Round::nearest_even, false>(465).to_bits()), 0x7F);
  EXPECT_EQ((convert<int, Round::up>(-2.5_bf16)), -2);
  static_assert((1.5_f16).to_bits() == 0x3E00 && (1.5_bf16 * 3_bf16).to_bits() == 0x4090);
  // As a double this would be the tie, which goes down.
  static_assert((1.000488281250000001_f16).to_bits() == 0x3C01);
}

TEST(Numbers, MixWithFloatsAsFloats) {
  f16 sum = 0;
  sum += 1.5F;
  sum *= 3_f16;
  static_assert(std::is_same_v<decltype(sum * 2.0F), float>);
  EXPECT_EQ(sum / 2.0F, 2.25F);
  EXPECT_TRUE(sum > 4);
  const i4 small = -3;
  EXPECT_EQ(small.to_bits(), 0xD);
  EXPECT_EQ(small * small, 9);
}

// The values are those of C's FLT16_ macros, and of ml_dtypes.finfo.
TEST(Numbers, HaveLimits) {
  using Half = std::numeric_limits<f16>;
  static_assert(Half::is_specialized && Half::digits == 11 && Half::digits10 == 3 &&
                Half::max_digits10 == 5);
  static_assert(Half::min_exponent == -13 && Half::max_exponent == 16);
  static_assert(Half::min_exponent10 == -4 && Half::max_exponent10 == 4);
  EXPECT_EQ(float(Half::epsilon()), 0x1p-10F);
  EXPECT_EQ(float(Half::denorm_min()), 0x1p-24F);
  EXPECT_EQ(float(std::numeric_limits<e4m3fnuz>::lowest()), -240);
  EXPECT_EQ(float(std::numeric_limits<e3m2>::min()), 0.25F);
  EXPECT_EQ(float(std::numeric_limits<tf32>::max()), 0x1.FFCp127F);
  static_assert(!std::numeric_limits<e4m3fn>::has_infinity &&
                !std::numeric_limits<e2m1>::has_quiet_NaN);
  EXPECT_EQ(int(std::numeric_limits<i4>::min()), -8);
}

TEST(Numbers, Print) {
  std::ostringstream stream;
  stream << 1.5_f16 << ' ' << -448_e4m3fn << ' ' << u4(9);
  EXPECT_EQ(stream.str(), "1.5 -448 9");
}

TEST(Pairs, WorkLaneByLane) {
  const f16x2 a{1, -2};
  const f16x2 b = broadcast(1_f16);
  EXPECT_EQ(bit_cast<uint32_t>(a), 0xC0003C00);
  EXPECT_EQ(bit_cast<uint32_t>(swap(a) * a + b), 0xBC00BC00);
  EXPECT_EQ(bit_cast<uint32_t>(eq(a, b)), 0x00003C00);
  EXPECT_TRUE(all_le(a, b) && !all_eq(a, b) && a != b);
  EXPECT_EQ(convert<float>(highs(a, b)).x, -2);
  EXPECT_EQ(low(convert<bf16>(f32x2{0.5F, 3})).to_bits(), 0x3F00);
}

TEST(Vecs, ArePackedAsTensorsAre) {
  alignas(4) std::array<uint8_t, 4> bytes{0x21, 0x43, 0x65, 0x97};
  auto fp4 = Vec<e2m1, 8>::load(bytes.data());
  EXPECT_EQ(convert<float>(fp4)[6], 6);
  fp4.set(0, -3);
  (fp4 + fp4).store(bytes.data());
  EXPECT_EQ(bytes, (std::array<uint8_t, 4>{0x4F, 0x65, 0x77, 0xA7}));
}

TEST(Arrays, TakeOnnxRuntimesHalves) {
  struct MLFloat16 {
    uint16_t val;
  };
  const std::array<MLFloat16, 2> halves{{{0x3E00}, {0xFBFF}}};
  std::array<float, 2> floats{};
  convert_array(reinterpret_cast<const f16*>(halves.data()), floats.data(), 2);
  EXPECT_EQ(floats, (std::array<float, 2>{1.5, -65504}));
  std::array<bf16, 2> narrow{};
  convert_array<Round::toward_zero>(floats.data(), narrow.data(), 2);
  EXPECT_EQ(narrow[1].to_bits(), 0xC77F);
}

}  // namespace
}  // namespace wavecast::test
