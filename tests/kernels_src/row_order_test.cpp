// The bits that docs/numerics.md promises for sums, from a copy of its definition.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <random>

#include "tests/support/support.h"

namespace wavecast::test {
namespace {

using Floats = std::vector<float>;

float fold(Floats x) {
  x.resize(std::bit_ceil(x.size()), -0.0F);
  for (size_t half = x.size() / 2; half > 0; half /= 2) {
    for (size_t i = 0; i < half; ++i) x[i] += x[i + half];
  }
  return x[0];
}

Floats fold_runs(const Floats& x, size_t run) {
  Floats sums;
  for (size_t first = 0; first < x.size(); first += run) {
    Floats part(x.begin() + first, x.begin() + std::min(first + run, x.size()));
    part.resize(run, -0.0F);
    sums.push_back(fold(part));
  }
  return sums;
}

float documented_sum(const Floats& x) {
  double total = -0.0;
  for (const float tile : fold_runs(fold_runs(x, 8), 2048)) total += tile;
  return static_cast<float>(total);
}

class SumOrder : public testing::TestWithParam<int> {
 protected:
  Floats run(const std::string& spec, const Floats& x) {
    const Kernel kernel = context_.prepare(spec);
    const Tensor input(x.data(), WAVECAST_F32, {std::ssize(x)});
    const std::vector<int64_t> shape = kernel.output_shape({input});
    Floats result(shape.empty() ? 1 : shape[0]);
    kernel.launch({input}, {Tensor(result.data(), WAVECAST_F32, shape)});
    return result;
  }

  static std::vector<Floats> rows() {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
    std::normal_distribution<float> normal;
    std::vector<Floats> all;
    for (const size_t width : {1, 3, 9, 46, 255, 1024, 2880, 7168, 16384, 16391, 100000}) {
      for (float& value : all.emplace_back(width)) value = normal(random);
    }
    return all;
  }

  Context context_{{.warp_size = GetParam()}};
};

TEST_P(SumOrder, IsTheDocumentedOne) {
  for (const Floats& x : rows()) {
    EXPECT_EQ(run("reduce from=f32 fn=sum", x)[0], documented_sum(x)) << x.size();
  }
  EXPECT_TRUE(std::signbit(run("reduce from=f32 fn=sum", Floats(46, -0.0F))[0]));
}

TEST_P(SumOrder, GivesRmsnormItsBits) {
  for (const Floats& x : rows()) {
    Floats expected = x;
    for (float& value : expected) value *= value;
    const float r = 1 / std::sqrt(documented_sum(expected) / static_cast<float>(x.size()) + 1e-6F);
    std::ranges::transform(x, expected.begin(), [&](float value) { return value * r; });
    EXPECT_TRUE(run("rmsnorm from=f32 weight=none", x) == expected) << x.size();
  }
}

INSTANTIATE_TEST_SUITE_P(Warp, SumOrder, testing::Values(0, 32, 64),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace wavecast::test
