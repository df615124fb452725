// A row op's launch must not depend on the launches before it.
#include <gmock/gmock.h>

#include <numeric>
#include <random>
#include <thread>

#include "tests/support/support.h"

namespace wavecast::test {
namespace {

using testing::ElementsAre;

class RepeatedLaunch : public testing::Test {
 protected:
  Tensor at(size_t first, std::vector<int64_t> shape, wavecast_format format = WAVECAST_F32) {
    return {&memory_.at(first), format, std::move(shape)};
  }

  Context context_;
  std::vector<float> memory_ = std::vector<float>(1 << 18, 1);
};

TEST_F(RepeatedLaunch, ReadsAndWritesAtItsOwnAddresses) {
  const Kernel kernel = context_.prepare_lazy(
      "silu_mul from=f32 valid_rows=i32 scheme=nvfp4 global_scale=f32 to_packed=false");
  // The gates are large enough for silu to be the identity. The third row is not valid.
  for (const int round : {0, 1, 2}) {
    const size_t base = 1024 * static_cast<size_t>(round);
    const auto global = static_cast<float>(4 << round);
    for (size_t row = 0; row < 3; ++row) {
      std::fill_n(&memory_[base + row * 32], 16, 48 * global);
      std::fill_n(&memory_[base + row * 32 + 16], 16, 1 << round);
    }
    memory_[base + 100] = global;
    const std::vector<int32_t> count{2};
    std::vector<uint8_t> codes(48, 99);
    std::vector<uint8_t> scales(3, 99);
    Tensor elements(codes.data(), WAVECAST_E2M1, {3, 16});
    kernel.launch({at(base, {3, 32}), at(base + 100, {}), Tensor(count.data(), WAVECAST_I32, {})},
                  {elements.unpacked(), Tensor(scales.data(), WAVECAST_E4M3FN, {3, 1})});
    const int scale = (7 + 3 + round) << 3;  // 48 / 6 * 2^round
    EXPECT_THAT(scales, ElementsAre(scale, scale, 99));
    EXPECT_THAT((std::array{codes[0], codes[31], codes[32]}), ElementsAre(7, 7, 99));
    std::fill_n(&memory_[base], 1024, 0);
  }
}

TEST_F(RepeatedLaunch, WritesItsOwnScaleAndWorkspace) {
  const Kernel quantize = context_.prepare_lazy("quantize from=f32 scheme=tensor to=i8");
  const Kernel sum = context_.prepare_lazy("reduce from=f32 fn=sum");
  for (const size_t base : {0, 1 << 17}) {
    sum.launch({at(base, {40000})}, {at(base + 50000, {})}, {}, nullptr,
               {&memory_[base + 60000], 24});
    EXPECT_EQ(memory_[base + 50000], 40000);
    EXPECT_EQ(memory_[base + 60000], 16384);
    memory_[base] = 254;
    quantize.launch({at(base, {8})}, {at(base + 16, {8}, WAVECAST_I8), at(base + 32, {})});
    EXPECT_EQ(memory_[base + 32], 2);
  }
}

TEST_F(RepeatedLaunch, GetsTheSameChecksAsAFirstLaunch) {
  const Kernel kernel = context_.prepare_lazy("rmsnorm from=f32 weight=none eps=3");
  const auto launch = [&](const wavecast_tensor& x, size_t out) {
    kernel.launch({x}, {at(out, {2, 32})});
  };
  const Tensor x = at(0, {2, 32});
  kernel.launch({x}, {at(64, {2, 32})}, {scalar("eps", 15)});
  launch(x, 128);
  launch(x, 0);
  EXPECT_THAT((std::array{memory_[64], memory_[128], memory_[0]}), ElementsAre(0.25, 0.5, 0.5));
  EXPECT_TRUE(rejects({"overlaps"}, [&] { launch(x, 60); }));
  EXPECT_TRUE(rejects({"overlaps"}, [&] { launch(at(60, {2, 32}), 0); }));
  EXPECT_TRUE(rejects({"null data"}, [&] { launch(Tensor(nullptr, WAVECAST_F32, {2, 32}), 64); }));
  EXPECT_TRUE(rejects({"prepared for f32"}, [&] { launch(at(0, {2, 32}, WAVECAST_I32), 64); }));
  EXPECT_TRUE(rejects({"needs (32, 2)"}, [&] { launch(at(0, {32, 2}), 64); }));
}

TEST_F(RepeatedLaunch, TakesManyLayoutsInTurnOnManyThreads) {
  const Kernel kernel = context_.prepare_lazy("reduce from=f32 fn=sum");
  std::iota(memory_.begin(), memory_.end(), 0.0F);
  const auto work = [&](int seed) {
    std::mt19937 random(seed);
    for (int i = 0; i < 500; ++i) {
      const auto pick = [&](int count) { return static_cast<int64_t>(random() % count); };
      const int64_t first = pick(64) * 4;
      const int64_t width = 32 + pick(2);
      const int64_t stride = 40 + pick(3);
      std::array<float, 2> sums{};
      kernel.launch({at(first, {2, width}).strided({stride, 1})},
                    {Tensor(sums.data(), WAVECAST_F32, {2})});
      const int64_t top = width * first + width * (width - 1) / 2;
      ASSERT_THAT(sums, ElementsAre(top, top + width * stride));
    }
  };
  const std::jthread other(work, 1);
  work(2);
}

}  // namespace
}  // namespace wavecast::test
