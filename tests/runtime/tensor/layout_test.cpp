// Lengths, strides and alignments, with guard bytes around every output.
#include "runtime/tensor/layout.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/support/mapping.h"
#include "tests/support/support.h"

namespace wavecast::test {
namespace {

using Sizes = std::vector<int64_t>;
constexpr uint8_t kGuard = 0xA5;

struct View {
  Sizes strides;
  int64_t offset = 0;
  int64_t extent = 1;

  [[nodiscard]] int64_t place(const Sizes& shape, int64_t index) const {
    int64_t at = offset;
    for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
      at += index % shape[axis] * strides[axis];
    }
    return at;
  }
};

// Which strides random_view may choose, from the strictest to the loosest.
enum class StrideKind : uint8_t { contiguous, packed_rows, any, broadcast };

View random_view(const Sizes& shape, StrideKind kind, std::mt19937& random) {
  const bool free = kind >= StrideKind::any;
  std::vector<size_t> order(shape.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (free && random() % 2 == 0) std::ranges::shuffle(order, random);
  View view{.strides = Sizes(shape.size()),
            .offset = free ? static_cast<int64_t>(random() % 2 * (random() % 5)) : 0};
  view.extent += view.offset;
  int64_t stride = free && random() % 4 == 0 ? 3 : 1;
  for (const size_t axis : order) {
    const bool may_flip = free || (kind == StrideKind::packed_rows && axis != order[0]);
    view.strides[axis] = may_flip && random() % 5 == 0 ? -stride : stride;
    if (kind == StrideKind::broadcast && random() % 6 == 0) view.strides[axis] = 0;
    view.extent += std::abs(view.strides[axis]) * (shape[axis] - 1);
    if (view.strides[axis] < 0) view.offset += stride * (shape[axis] - 1);
    stride *= shape[axis];
    const int64_t multiple = kind == StrideKind::packed_rows ? 4 : random() % 2 == 0 ? 1 : 16;
    if (kind != StrideKind::contiguous) stride = (stride + multiple - 1) / multiple * multiple;
  }
  return view;
}

struct Pair {
  const char* from;
  const char* to;
  bool packed = true;
  wavecast_round round = WAVECAST_ROUND_NEAREST_EVEN;
};

void check_random_layout(const Context& context, const Pair& pair, std::mt19937& random) {
  const Type& from = type_named(pair.from);
  const Type& to = type_named(pair.to);
  const int in_bits = pair.packed ? from.bits : std::max(from.bits, 8);
  const int out_bits = pair.packed ? to.bits : std::max(to.bits, 8);
  Sizes shape(random() % 5);
  for (int64_t& size : shape) {
    size = 1 +
           static_cast<int64_t>(random() % (&size == &shape.back() && random() % 4 != 0 ? 100 : 4));
  }
  const View in = random_view(
      shape, random() % 4 == 0 ? StrideKind::contiguous : StrideKind::broadcast, random);
  const View out = random_view(shape,
                               random() % 2 == 0 ? StrideKind::contiguous
                               : out_bits < 8    ? StrideKind::packed_rows
                                                 : StrideKind::any,
                               random);

  // A read past either end of the input is a crash.
  const Mapping memory((in.extent * in_bits + 7) / 8);
  const std::span<uint8_t> input = random() % 2 == 0 ? memory.at_start() : memory.at_end();
  std::ranges::generate(input, random);
  const size_t margin = 64 + random() % 2 * (random() % 16);
  std::vector<uint8_t> output((out.extent * out_bits + 7) / 8 + 2 * margin, kGuard);
  Tensor x = Tensor(input.data(), from.format, shape).strided(in.strides, in.offset);
  Tensor y = Tensor(&output[margin], to.format, shape).strided(out.strides, out.offset);
  context.cast(pair.packed ? x : x.unpacked(), pair.packed ? y : y.unpacked(),
               {.round = pair.round, .saturate = true, .seed = {3}});

  // Bytes that hold an element are zero apart from the elements. All others are untouched.
  std::vector<uint8_t> expected(output.size(), kGuard);
  const int64_t count = std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies{});
  for (int64_t i = 0; i < count; ++i) {
    const int64_t bit = out.place(shape, i) * out_bits;
    std::fill(&expected[margin + bit / 8], &expected[margin + (bit + out_bits + 7) / 8], 0);
  }
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t result =
        get_bits(std::span(output).subspan(margin), out_bits, out.place(shape, i));
    const Rounding oracle(from.value(get_bits(input, in_bits, in.place(shape, i)) & from.mask()),
                          to);
    ASSERT_TRUE(oracle.gives(result, {pair.round, true}, documented_random(3, i)))
        << "element " << i << " of "
        << testing::PrintToString(std::vector{shape, in.strides, out.strides});
    set_bits(std::span(expected).subspan(margin), out_bits, out.place(shape, i), result);
  }
  ASSERT_EQ(output, expected) << testing::PrintToString(
      std::vector{shape, in.strides, out.strides});
}

// The parameter is the emulated warp size, or 0 for the CPU's own kernels.
class Layouts : public testing::TestWithParam<int> {
 protected:
  Context context_{{.warp_size = GetParam()}};
};

TEST_P(Layouts, AnyShapeStrideAndAlignmentGivesTheSameElements) {
  std::mt19937 random(GetParam());
  for (const Pair& pair : std::vector<Pair>{{"f32", "e4m3fn"},
                                            {"bf16", "f32"},
                                            {"f64", "i64"},
                                            {"f16", "e2m1"},
                                            {"f32", "e2m3"},
                                            {"i8", "i2"},
                                            {"e2m1", "bf16"},
                                            {"e3m2", "f16"},
                                            {"u2", "e3m2"},
                                            {"i4", "e2m1", false},
                                            {"e2m3", "u2", false},
                                            {"f32", "bf16", true, WAVECAST_ROUND_STOCHASTIC},
                                            {"bf16", "i4", true, WAVECAST_ROUND_STOCHASTIC}}) {
    SCOPED_TRACE(std::string(pair.from) + " to " + pair.to);
    for (int i = 0; i < 400 && !HasFailure(); ++i) check_random_layout(context_, pair, random);
  }
}

TEST_P(Layouts, RowsOf46And3584MatchAContiguousCopyInAnyView) {
  for (const int64_t width : {46, 3584}) {
    constexpr int64_t kRows = 5;
    std::vector<uint16_t> x((kRows + 1) * width + 1);
    std::iota(x.begin(), x.end(), 0x3000);
    const std::vector<View> views{{{width, 1}, width}, {{width, 1}, 1}, {{1, kRows}, 0}};
    for (const View& view : views) {
      std::vector<uint64_t> copy(kRows * width);
      for (int64_t i = 0; i < kRows * width; ++i) copy[i] = x[view.place({kRows, width}, i)];
      std::vector<uint8_t> y(copy.size() * 2 + 1);
      context_.cast(
          Tensor(x.data(), WAVECAST_BF16, {kRows, width}).strided(view.strides, view.offset),
          Tensor(&y[1], WAVECAST_F16, {kRows, width}));
      EXPECT_EQ(unpack(std::span(y).subspan(1), 16, copy.size()),
                cast_codes(context_, type_named("bf16"), type_named("f16"), copy));
    }
  }
}

TEST_P(Layouts, MoreThan2To32ElementsAreIndexedCorrectly) {
  constexpr int64_t kCount = (int64_t{1} << 32) + 77;
  const Mapping input(kCount / 4 + 1);
  const Mapping output(kCount / 4 + 1);
  const Sizes marked{5, (int64_t{1} << 31) + 6, (int64_t{1} << 32) + 7, kCount - 1};
  for (const int64_t index : marked) set_bits(input.at_start(), 2, index, 3);
  context_.cast(Tensor(input.at_start().data(), WAVECAST_U2, {kCount}),
                Tensor(output.at_start().data(), WAVECAST_I2, {kCount}), {.saturate = true});
  for (const int64_t index : marked) EXPECT_EQ(get_bits(output.at_start(), 2, index), 1) << index;
  EXPECT_EQ(std::ranges::count(output.at_start(), 0), kCount / 4 + 1 - std::ssize(marked));
}

TEST_P(Layouts, StridesBeyond2To32AreFollowed) {
  constexpr int64_t kStride = (int64_t{1} << 32) + 3;
  const Mapping input(kStride + 100);
  const Mapping output(2 * (kStride + 100));
  input.at_start()[kStride + 99] = 7;
  context_.cast(Tensor(input.at_start().data(), WAVECAST_U8, {2, 100}).strided({kStride, 1}),
                Tensor(output.at_start().data(), WAVECAST_U16, {2, 100}).strided({kStride, 1}));
  EXPECT_EQ(get_bits(output.at_start(), 16, kStride + 99), 7);
}

INSTANTIATE_TEST_SUITE_P(Warp, Layouts, testing::Values(0, 64), testing::PrintToStringParamName());

template <class Index>
void expect_exact_quotients() {
  constexpr int kBits = std::numeric_limits<Index>::digits;
  constexpr Index kLargest = ~Index{0} >> 1;
  std::mt19937_64 random(1);
  for (int i = 0; i < 100'000; ++i) {
    const Index bits = static_cast<Index>(random()) >> (1 + random() % (kBits - 1));
    const Index divisor = std::max<Index>(i % 4 == 0 ? std::bit_floor(bits) + 1 : bits, 1);
    const Index multiple = (static_cast<Index>(random()) >> 1) / divisor * divisor;
    for (const Index n : {multiple, multiple - (multiple > 0 ? 1 : 0), kLargest}) {
      ASSERT_EQ(runtime::make_divisor(divisor).divide(n), n / divisor) << n << " / " << divisor;
    }
  }
}

TEST(Divisor, DividesExactlyUpTo2To63) { expect_exact_quotients<u64>(); }
TEST(Divisor, DividesExactlyUpTo2To31In32Bits) { expect_exact_quotients<u32>(); }

}  // namespace
}  // namespace wavecast::test
