// `wavecast verify` is only as good as its reference.
#include "tools/verify/reference.h"

#include <cmath>

#include "tests/support/math_oracle.h"
#include "tests/support/support.h"
#include "tools/verify/math_reference.h"

namespace wavecast::test {
namespace {

TEST(VerifysReference, AgreesWithMpfrOnEveryPairAndMode) {
  for (const Type& from : all_types()) {
    for (const Type& to : all_types()) {
      const std::vector<uint64_t> codes = test_inputs(from, to);
      // Every code of a narrow source format, and a sample of a wider one.
      const size_t stride = codes.size() / (from.format == WAVECAST_F32 ? 20'000 : 500) | 1;
      for (size_t i = 0; i < codes.size(); i += stride) {
        const Rounding oracle(from.value(codes[i]), to);
        const uint32_t random = verify::random_bits(1, i);
        ASSERT_EQ(random, documented_random(1, i));
        for (const Mode mode : all_modes()) {
          const verify::Conversion conversion{static_cast<Dtype>(from.format - 1),
                                              static_cast<Dtype>(to.format - 1),
                                              static_cast<Round>(mode.round - 1), mode.saturate};
          ASSERT_TRUE(oracle.gives(conversion(codes[i], random), mode, random))
              << from.name << " " << codes[i] << " to " << to.name << ", round " << mode.round
              << ", saturate " << mode.saturate;
        }
      }
    }
  }
}

TEST(VerifysReference, AgreesWithMpfrOnEveryFunction) {
  for (const int arity : {1, 2, 3}) {
    for (const std::string& function : functions_of(arity)) {
      const verify::MathReference<long double> reference(function, Round::down);
      EXPECT_EQ(verify::is_approximate_in_f32(function), may_be_one_ulp_off(function)) << function;
      for (uint64_t i = 0; i < 2 * 2048; ++i) {
        // Every exponent, with a zero mantissa and with others.
        const Type& type = type_named(i % 2 == 0 ? "f16" : "bf16");
        const uint64_t code = i / 2 * 32 + (i % 8 < 2 ? 0 : i % 31);
        const Operands x{type.value(code), type.value(i % 5 == 0 ? code : code * 40'503 % 65'536),
                         type.value(code * 77 % 65'536)};
        const long double ours = Rounding(reference(x), type).result({WAVECAST_ROUND_ODD, false});
        const long double exact =
            Rounding(exact_result(function, x, true), type).result({WAVECAST_ROUND_ODD, false});
        ASSERT_TRUE(std::isnan(exact) ? std::isnan(ours)
                                      : ours == exact && std::signbit(ours) == std::signbit(exact))
            << function << " of " << x[0] << ", " << x[1] << ", " << x[2] << ": " << ours
            << ", not " << exact;
      }
    }
  }
}

TEST(VerifysReference, MeasuresErrorsInUlpsOfTheExactValue) {
  EXPECT_EQ(verify::ulps_of_f32(1, 1 + 0x1p-25), 0.25);
  EXPECT_EQ(verify::ulps_of_f32(1, 1 - 0x1p-25), 0.5);
  EXPECT_EQ(verify::ulps_of_f32(0, 0x1.8p-149), 1.5);
  EXPECT_EQ(verify::ulps_of_f32(INFINITY, 0x1.FFFFFEp127), 1);
  EXPECT_EQ(verify::ulps_of_f32(-0.0, 0), INFINITY);
  EXPECT_EQ(verify::ulps_of_f32(NAN, 1), INFINITY);
}

}  // namespace
}  // namespace wavecast::test
