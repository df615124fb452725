// `wavecast verify` is only as good as its reference.
#include "tools/verify/reference.h"

#include "tests/support/support.h"

namespace wavecast::test {
namespace {

TEST(VerifysReference, AgreesWithMpfrOnEveryPairAndMode) {
  for (const Type& from : all_types()) {
    for (const Type& to : all_types()) {
      const std::vector<uint64_t> codes = test_inputs(from, to);
      // All of a narrow source's codes, and a spread of a wider one's.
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

}  // namespace
}  // namespace wavecast::test
