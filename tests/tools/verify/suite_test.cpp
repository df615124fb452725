#include "tools/verify/suite.h"

#include "tests/support/support.h"

namespace wavecast::test {
namespace {

TEST(VerifysSuite, HasAReferenceForEveryOp) {
  for (const runtime::Op* op : runtime::all_ops()) EXPECT_NO_THROW(verify::reference_of(*op));
}

TEST(VerifysSuite, FailsAnOpWithNoReferenceAndSaysWhereToAddOne) {
  runtime::Op op = runtime::find_op("softmax");
  op.name = "unheard_of";
  const Context context;
  const std::vector<verify::Check> checks =
      verify::checks_of_op(op, {{"unheard_of"}, jit::Target::parse("cpu")});
  ASSERT_EQ(checks.size(), 1);
  EXPECT_TRUE(fails(WAVECAST_INTERNAL_ERROR, {"unheard_of has no reference", "tools/verify/ops/"},
                    [&] { checks[0].run({context, kCpu}); }));
}

// Off by a relative 2^-16, which is 128 to 256 ulps of an f32.
template <int MaxUlps>
verify::ElementReference skewed_product(const runtime::Spec& /*spec*/) {
  return {[](std::span<const long double> x) { return x[0] * x[1] * (1 + 0x1p-16L); }, MaxUlps};
}

TEST(VerifysSuite, HoldsAnElementwiseOpToItsStatedTolerance) {
  const Context context;
  const runtime::Spec spec =
      runtime::parse_spec({"math", "fn=mul", "from=f16", "to=bf16"}, jit::Target::parse("cpu"));
  const auto wrong_results = [&](verify::ElementReference (*reference)(const runtime::Spec&)) {
    return verify::elementwise_checks(spec, reference).front().run({context, kCpu}).wrong;
  };
  EXPECT_EQ(wrong_results(skewed_product<257>), 0);
  EXPECT_GT(wrong_results(skewed_product<64>), 0);
}

}  // namespace
}  // namespace wavecast::test
