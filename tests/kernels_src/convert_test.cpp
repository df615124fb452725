// Every pair of types, in every mode, through the real JIT and against MPFR.
#include <ios>

#include "tests/support/support.h"

namespace wavecast::test {
namespace {

constexpr uint64_t kSeed = 42;
constexpr uint64_t kOffset = 1000;

void expect_exact(const Context& context, const Type& from, const Type& to,
                  const std::vector<Mode>& modes, bool portable) {
  std::vector<uint64_t> codes = test_inputs(from, to);
  // Each code passes through a whole pack, and 31 pass through the scalar tail.
  const size_t distinct = codes.size();
  while (codes.size() < distinct + 32 || codes.size() % 32 != 31) {
    codes.push_back(codes[codes.size() * 7919 % distinct]);
  }
  std::vector<Rounding> oracle;
  oracle.reserve(codes.size());
  for (const uint64_t code : codes) oracle.emplace_back(from.value(code), to);

  for (const Mode mode : modes) {
    const std::vector<uint64_t> results = cast_codes(context, from, to, codes,
                                                     {.round = mode.round,
                                                      .saturate = mode.saturate,
                                                      .seed = {kSeed},
                                                      .offset = {kOffset},
                                                      .portable = portable});
    for (size_t i = 0; i < codes.size(); ++i) {
      const uint32_t random = documented_random(kSeed, kOffset + i);
      ASSERT_TRUE(oracle[i].gives(results[i], mode, random))
          << from.name << " to " << to.name << ", round " << mode.round << ", saturate "
          << mode.saturate << ": " << std::hexfloat << from.value(codes[i]) << " gave "
          << to.value(results[i]) << ", not " << oracle[i].result(mode, random);
    }
  }
}

class FromType : public testing::TestWithParam<const char*> {};
class PortableFromType : public FromType {};
class GpuFormFromType : public FromType {};

TEST_P(FromType, RoundsOnceToEveryTypeInEveryMode) {
  const Context context;
  const Type& from = type_named(GetParam());
  const bool in_full = is_thorough() || from.format == WAVECAST_F32;
  for (const Type& to : all_types()) {
    // Most other sources pass through f32. Their pairs take the modes in turn, so that each
    // source and each result meets them all.
    const std::vector<Mode> modes = all_modes();
    const std::vector turn{modes.at((from.format * 5 + to.format) % modes.size())};
    expect_exact(context, from, to, in_full ? modes : turn, false);
  }
}

// In other modes the native path is the portable one, except to f16.
TEST_P(PortableFromType, RoundsOnceWithoutNativeInstructions) {
  const Context context;
  std::vector<Mode> shortened = all_modes();
  std::erase_if(shortened, [](Mode mode) {
    return mode.round != WAVECAST_ROUND_NEAREST_EVEN && mode.round != WAVECAST_ROUND_TOWARD_ZERO;
  });
  for (const Type& to : all_types()) {
    expect_exact(context, type_named(GetParam()), to,
                 to.format == WAVECAST_F16 ? all_modes() : shortened, true);
  }
}

// This is the code that a GPU runs where it has no instruction for the pair.
TEST_P(GpuFormFromType, RoundsOnceInRegisterPacks) {
  const Context context({.warp_size = 64});
  for (const Type& to : all_types()) {
    expect_exact(context, type_named(GetParam()), to,
                 {{WAVECAST_ROUND_NEAREST_EVEN, true}, {WAVECAST_ROUND_NEAREST_EVEN, false}},
                 false);
  }
}

TEST(Decode, EveryTypeWidensExactlyOnThePortablePathAndInGpuForm) {
  const Context vectors;
  const Context lanes({.warp_size = 32});
  for (const Type& from : all_types()) {
    expect_exact(vectors, from, type_named("f32"), {{WAVECAST_ROUND_NEAREST_EVEN, false}}, true);
    expect_exact(lanes, from, type_named("f32"), {{WAVECAST_ROUND_NEAREST_EVEN, false}}, false);
  }
}

#ifdef __x86_64__
TEST(OlderCpus, GetTheSameResults) {
  const Context context({.cpu_isa = "x86-64"});
  for (const char* name : {"f16", "bf16", "e4m3fn", "e2m3", "i8", "f64"}) {
    expect_exact(context, type_named("f32"), type_named(name),
                 {{WAVECAST_ROUND_NEAREST_EVEN, true}, {WAVECAST_ROUND_STOCHASTIC, false}}, false);
    expect_exact(context, type_named(name), type_named("f32"),
                 {{WAVECAST_ROUND_NEAREST_EVEN, false}}, false);
  }
}
#endif

std::vector<const char*> all_names() {
  std::vector<const char*> names;
  for (const Type& type : all_types()) names.push_back(type.name);
  return names;
}

std::string name_of_test(const testing::TestParamInfo<const char*>& info) { return info.param; }

INSTANTIATE_TEST_SUITE_P(Convert, FromType, testing::ValuesIn(all_names()), name_of_test);
INSTANTIATE_TEST_SUITE_P(Convert, PortableFromType, testing::Values("f32", "f64", "f16"),
                         name_of_test);
INSTANTIATE_TEST_SUITE_P(Convert, GpuFormFromType, testing::Values("f32", "bf16", "e2m3"),
                         name_of_test);

}  // namespace
}  // namespace wavecast::test
