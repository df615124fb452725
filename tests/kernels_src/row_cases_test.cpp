// Row ops on cases whose results are known, most of them because other libraries got them wrong.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <list>

#include "tests/support/mapping.h"
#include "tests/support/support.h"

namespace wavecast::test {
namespace {

using Floats = std::vector<float>;
using Sizes = std::vector<int64_t>;
using testing::Each;
using testing::ElementsAre;
using testing::IsNan;

constexpr float kInf = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kLargest = std::numeric_limits<float>::max();

class RowCases : public testing::TestWithParam<int> {
 protected:
  // Every output's values, for an op of one f32 input.
  std::vector<Floats> run(const std::string& words, const Floats& x, const Sizes& shape = {}) {
    const Kernel kernel = context_.prepare(words + " from=f32");
    const Tensor input(x.data(), WAVECAST_F32, shape.empty() ? Sizes{std::ssize(x)} : shape);
    std::list<std::vector<uint8_t>> memory;
    std::list<Tensor> views;
    std::vector<wavecast_tensor> outputs;
    for (size_t i = 0; i < kernel.output_names().size(); ++i) {
      void* data = memory.emplace_back(4 * x.size() + 64, 0xFF).data();
      outputs.push_back(
          views.emplace_back(data, kernel.output_format(i), kernel.output_shape({input}, i)));
    }
    const wavecast_tensor raw = input;
    const wavecast_launch_args args{sizeof(args), &raw, 1, outputs.data(), outputs.size()};
    throw_if_failed(wavecast_launch(kernel.get(), &args));
    std::vector<Floats> results;
    for (const wavecast_tensor& output : outputs) {
      const Type& type = type_named(wavecast_format_name(output.format));
      size_t count = 1;
      for (const int64_t size : std::span(output.shape, output.ndim)) count *= size;
      Floats& values = results.emplace_back();
      for (const uint64_t code :
           unpack({static_cast<uint8_t*>(output.data), 4 * count}, type.bits, count)) {
        values.push_back(static_cast<float>(type.value(code)));
      }
    }
    return results;
  }

  Context context_{{.warp_size = GetParam()}};
};

constexpr std::array kSchemes = {"tensor", "token", "group", "block", "mx", "nvfp4"};

TEST_P(RowCases, DividingAndMultiplyingDiffer) {
  EXPECT_THAT(run("quantize scheme=token", {1.625F, 1.21875F})[0], ElementsAre(448, 320));
  EXPECT_THAT(run("quantize scheme=token reciprocal=true", {1.625F, 1.21875F})[0],
              ElementsAre(448, 352));
}

TEST_P(RowCases, ZerosGiveZerosAndAFiniteScale) {
  const std::array scales = {1.0F,        1 / (448.0F * 512), 1e-10F / 448,
                             1e-4F / 448, 0x1p-127F,          0x1p-6F};
  for (size_t i = 0; i < kSchemes.size(); ++i) {
    const auto results = run(std::string("quantize scheme=") + kSchemes.at(i), Floats(92), {2, 46});
    EXPECT_THAT(results[0], Each(0)) << kSchemes.at(i);
    EXPECT_THAT(results[1], Each(scales.at(i))) << kSchemes.at(i);
  }
  EXPECT_THAT(run("quantize scheme=nvfp4", Floats(16))[2], ElementsAre(1));
}

TEST_P(RowCases, FiniteInputNeverGivesNanOrInf) {
  for (const char* scheme : kSchemes) {
    for (const float size : {0x1p-149F, 0x1p-127F, 1e-36F, kLargest}) {
      for (const Floats& values : run(std::string("quantize scheme=") + scheme, {size, 0, -size})) {
        EXPECT_THAT(values, Each(testing::Truly([](float x) { return std::isfinite(x); })))
            << scheme << " " << size;
      }
    }
  }
}

TEST_P(RowCases, NanIsKeptAndInfSaturates) {
  const auto ignored = run("quantize scheme=token", {kNan, 896, -2});
  EXPECT_THAT(ignored[0], ElementsAre(IsNan(), 448, -1));
  EXPECT_THAT(ignored[1], ElementsAre(2));
  const auto saturated = run("quantize scheme=token", {-kInf, 1});
  EXPECT_THAT(saturated[0], ElementsAre(-448, 0));
  EXPECT_THAT(saturated[1], ElementsAre(kLargest / 448));
  for (const float spoiler : {kNan, kInf}) {
    const auto block = run("quantize scheme=mx", {spoiler, 1});
    EXPECT_THAT(block[0], Each(0));
    EXPECT_THAT(block[1], ElementsAre(IsNan()));
  }
}

TEST_P(RowCases, TheMxRulesPartAtTheirBoundaries) {
  // e2m1's largest number is 6, so an amax of 4 to 8 has the floor rule's scale of 1.
  const std::vector<std::pair<std::string, float>> first_doubled{
      {"floor", 8},
      {"ceil", std::nextafter(4.0F, 5.0F)},
      {"even", 7},
      {"rceil", std::nextafter(6.0F, 7.0F)}};
  for (const auto& [rule, amax] : first_doubled) {
    EXPECT_THAT(run("quantize scheme=mx to=e2m1 scale_round=" + rule,
                    {std::nextafter(amax, 0.0F), amax}, {2, 1})[1],
                ElementsAre(1, 2))
        << rule;
  }
}

TEST_P(RowCases, SoftmaxOfMaskedLogitsIsExact) {
  for (const size_t width : {2, 46, 3584, 40000}) {
    Floats x(width, -kInf);
    Floats expected(width, 0);
    x.back() = 0;
    expected.back() = 1;
    EXPECT_TRUE(run("softmax", x)[0] == expected) << width;
    EXPECT_TRUE(run("log_softmax", x)[0] == x) << width;
  }
  EXPECT_THAT(run("softmax", {kLargest, -kLargest, kLargest})[0], ElementsAre(0.5, 0, 0.5));
  EXPECT_THAT(run("softmax", {-kInf, -kInf})[0], Each(IsNan()));
}

TEST_P(RowCases, LayernormOfAConstantRowIsZero) {
  EXPECT_THAT(run("layernorm weight=none bias=none", Floats(2880, 1000.1F))[0], Each(0));
}

TEST_P(RowCases, AnEmptyAxisReducesToTheIdentity) {
  EXPECT_THAT(run("reduce fn=sum", Floats(1), {2, 0})[0], ElementsAre(0, 0));
  EXPECT_THAT(run("reduce fn=max", Floats(1), {2, 0})[0], ElementsAre(-kInf, -kInf));
  EXPECT_THAT(run("reduce fn=sum axis=0", Floats(20), {0, 20})[0], Each(0));
  EXPECT_THAT(run("softmax", {}, {0, 128})[0], testing::IsEmpty());
}

TEST_P(RowCases, NothingIsReadPastARowsEnd) {
  const Kernel kernel = context_.prepare("softmax from=f32");
  for (const int64_t width : {1, 7, 46, 3583, 16385}) {
    const Mapping memory(width * sizeof(float));
    for (const std::span<uint8_t> bytes : {memory.at_start(), memory.at_end()}) {
      std::ranges::fill(bytes, 0);
      const Tensor x(bytes.data(), WAVECAST_F32, {width});
      kernel.launch({x}, {x});
      EXPECT_EQ(reinterpret_cast<float*>(bytes.data())[width - 1], 1 / static_cast<float>(width));
    }
  }
}

TEST_P(RowCases, StridesBeyond2To32AreFollowed) {
  constexpr int64_t kStride = (int64_t{1} << 32) + 8;
  const Mapping memory(4 * (kStride + 64));
  auto* const x = reinterpret_cast<float*>(memory.at_start().data());
  const Tensor rows = Tensor(x, WAVECAST_F32, {2, 64}).strided({kStride, 1});
  context_.prepare("softmax from=f32").launch({rows}, {rows});
  EXPECT_EQ(x[kStride + 63], 1.0F / 64);
}

INSTANTIATE_TEST_SUITE_P(Warp, RowCases, testing::Values(0, 64), testing::PrintToStringParamName());

TEST(RowSizes, MoreThan2To31ElementsAreIndexedCorrectly) {
  constexpr int64_t kRows = (int64_t{1} << 19) + 1;
  constexpr int64_t kCount = kRows * 4096;
  const Context context;
  const Mapping input(kCount / 2);
  const Mapping output(kCount / 4);
  set_bits(input.at_start(), 4, kCount - 3, 0xF);
  Floats scales(kRows);
  context.prepare("quantize from=e2m1 scheme=token to=i2")
      .launch({Tensor(input.at_start().data(), WAVECAST_E2M1, {kRows, 4096})},
              {Tensor(output.at_start().data(), WAVECAST_I2, {kRows, 4096}),
               Tensor(scales.data(), WAVECAST_F32, {kRows})});
  EXPECT_EQ(scales.back(), 6);
  EXPECT_EQ(get_bits(output.at_start(), 2, kCount - 3), 3);
  float sum = 0;
  context.prepare("reduce from=e2m1 fn=sum to=f32")
      .launch({Tensor(input.at_start().data(), WAVECAST_E2M1, {kCount})},
              {Tensor(&sum, WAVECAST_F32, {})});
  EXPECT_EQ(sum, -6);
}

}  // namespace
}  // namespace wavecast::test
