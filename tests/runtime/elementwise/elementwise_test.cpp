// math and map as ops: broadcasting, layouts, scalars, expressions and mistakes.
#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "tests/support/support.h"

namespace wavecast::test {
namespace {

using testing::ElementsAre;
using Sizes = std::vector<int64_t>;

// A tensor with a random order of axes, random gaps between rows and a random offset.
struct Strided {
  const Type& type;
  Sizes shape;
  Sizes strides;
  int64_t offset;
  std::vector<uint8_t> bytes;

  Strided(const char* name, Sizes sizes, std::mt19937& random)
      : type(type_named(name)),
        shape(std::move(sizes)),
        strides(shape.size()),
        offset(random() % 2 * 3) {
    std::vector<size_t> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (random() % 3 == 0) std::ranges::shuffle(order, random);
    int64_t extent = 1;
    for (const size_t axis : order) {
      strides[axis] = extent;
      extent = extent * shape[axis] + (random() % 4 == 0 ? 5 : 0);
    }
    bytes.assign(((extent + offset + 8) * type.bits + 7) / 8, 0);
  }

  // The offset of an element. `index` is into a shape that this tensor broadcasts to.
  [[nodiscard]] int64_t place(const Sizes& index) const {
    int64_t at = offset;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      at += index[index.size() - shape.size() + axis] % shape[axis] * strides[axis];
    }
    return at;
  }
  [[nodiscard]] long double value(const Sizes& index) const {
    return type.value(get_bits(bytes, type.bits, place(index)));
  }
  [[nodiscard]] Tensor tensor() const {
    return Tensor(bytes.data(), type.format, shape).strided(strides, offset);
  }
};

bool advance(Sizes& index, const Sizes& shape) {
  for (size_t axis = shape.size(); axis-- > 0; index[axis] = 0) {
    if (++index[axis] < shape[axis]) return true;
  }
  return false;
}

// A random input that broadcasts to `shape`: leading axes may be dropped, and any axis may be 1.
Strided input_for(const char* format, Sizes shape, std::mt19937& random) {
  if (random() % 3 == 0) shape.erase(shape.begin(), shape.begin() + random() % (shape.size() + 1));
  for (int64_t& size : shape) size = random() % 4 == 0 ? 1 : size;
  Strided input(format, shape, random);
  for (uint8_t& byte : input.bytes) byte = random();
  return input;
}

// The parameter is the emulated warp size, or 0 for the CPU's own kernels.
class InEachForm : public testing::TestWithParam<int> {};

TEST_P(InEachForm, BroadcastsAnyShapesAndStridesAndWritesNothingElse) {
  const Context context({.warp_size = GetParam()});
  const Kernel kernel = context.prepare("map expr='a * 100 + b - c' a=i4 b=u16 c=i8 to=i32");
  std::mt19937 random(GetParam());
  for (int trial = 0; trial < 400; ++trial) {
    Sizes shape(random() % 4);
    for (int64_t& size : shape) {
      size = std::array{1, 2, 3, 8, 33, 64}.at(random() % (&size == &shape.back() ? 6 : 4));
    }
    const Strided a = input_for("i4", shape, random);
    const Strided b = input_for("u16", shape, random);
    const Strided c = input_for("i8", shape, random);
    Strided out("i32", shape, random);
    std::ranges::fill(out.bytes, 0xA5);
    std::vector<uint8_t> expected = out.bytes;
    Sizes index(shape.size());
    do {
      set_bits(expected, 32, out.place(index),
               static_cast<int>(a.value(index) * 100 + b.value(index) - c.value(index)));
    } while (advance(index, shape));
    kernel.launch({a.tensor(), b.tensor(), c.tensor()}, {out.tensor()});
    ASSERT_EQ(out.bytes, expected) << "trial " << trial;
  }
}

TEST_P(InEachForm, BroadcastsIntoPackedRowsThatShareBytes) {
  const Context context({.warp_size = GetParam()});
  const std::array<float, 3> row{1, 2, 3};
  const std::array<float, 3> column{0, 1, -2};
  std::array<uint8_t, 5> out{};
  context.prepare("math fn=add from=f32 to=e2m1")
      .launch({Tensor(row.data(), WAVECAST_F32, {3}), Tensor(column.data(), WAVECAST_F32, {3, 1})},
              {Tensor(out.data(), WAVECAST_E2M1, {3, 3})});
  // 1 2 3, 2 3 4, -1 0 1
  EXPECT_THAT(out, ElementsAre(0x42, 0x45, 0x65, 0x0A, 0x02));
}

INSTANTIATE_TEST_SUITE_P(Elementwise, InEachForm, testing::Values(0, 32, 64),
                         testing::PrintToStringParamName());

class Elementwise : public testing::Test {
 protected:
  // Evaluates the expression with x = 2, y = -3 and z = 0.5.
  float value_of(const std::string& expression) {
    const Kernel kernel = context_.prepare("map from=f32 expr='" + expression + "'");
    const std::array<float, 3> values{2, -3, 0.5};
    std::vector<wavecast_tensor> inputs;
    for (const std::string& name : kernel.input_names()) {
      inputs.push_back({.data = const_cast<float*>(&values.at(name[0] - 'x')),
                        .device = kCpu,
                        .format = WAVECAST_F32});
    }
    float result = 0;
    const wavecast_tensor output{.data = &result, .device = kCpu, .format = WAVECAST_F32};
    const wavecast_launch_args args{sizeof(args), inputs.data(), inputs.size(), &output, 1};
    throw_if_failed(wavecast_launch(kernel.get(), &args));
    return result;
  }

  testing::AssertionResult refuses(const std::string& spec, const std::vector<std::string>& words) {
    return rejects(words, [&] { static_cast<void>(context_.prepare(spec)); });
  }

  static Tensor floats(const std::vector<float>& values, Sizes shape) {
    return {values.data(), WAVECAST_F32, std::move(shape)};
  }

  Context context_;
};

TEST_F(Elementwise, ExpressionsFollowThePrecedenceOfC) {
  EXPECT_EQ(value_of("x - y - z"), 4.5);
  EXPECT_EQ(value_of("x+y*z/-x"), 2.75);
  EXPECT_EQ(value_of("!x || y + 4 > z && x != 2.f"), 0);
  EXPECT_EQ(value_of("x < y ? 1 : z >= .5 ? 2e1 : 3"), 20);
  EXPECT_EQ(value_of("where(y, fma(x, y, z), nan) + min(abs(y), inf)"), -2.5);
  EXPECT_EQ(value_of("i8(y * 100) + e2m1(x + z) + exp2(y)"), -125.875);
}

TEST_F(Elementwise, MapRoundsOnceAtTheStoreUnlessItCasts) {
  const std::array<uint16_t, 1> one{0x3F80};
  std::array<uint16_t, 1> out{};
  const Tensor x(one.data(), WAVECAST_BF16, {1});
  // 2^-8 is half an ulp of 1 in bf16: added once it rounds away as a tie, and twice it is an ulp.
  context_.prepare("map expr='x + 0.00390625 + 0.00390625' from=bf16")
      .launch({x}, {Tensor(out.data(), WAVECAST_BF16, {1})});
  EXPECT_EQ(out[0], 0x3F81);
  context_.prepare("map expr='bf16(x + 0.00390625) + 0.00390625' from=bf16")
      .launch({x}, {Tensor(out.data(), WAVECAST_BF16, {1})});
  EXPECT_EQ(out[0], 0x3F80);
}

TEST_F(Elementwise, ScalarsComeAtLaunchByValueOrByPointer) {
  const Kernel kernel =
      context_.prepare("map expr='alpha * x + beta' from=f32 alpha=scalar beta=scalar");
  EXPECT_THAT(kernel.input_names(), ElementsAre("x"));
  std::vector<float> x{1, 2};
  const float beta = 100;
  kernel.launch({floats(x, {2})}, {floats(x, {2})},
                {scalar("beta", -1, &beta), scalar("alpha", 3)});
  EXPECT_THAT(x, ElementsAre(103, 106));
  const auto launch = [&](std::initializer_list<wavecast_scalar> scalars) {
    kernel.launch({floats(x, {2})}, {floats(x, {2})}, scalars);
  };
  EXPECT_TRUE(rejects({"'beta' is missing"}, [&] { launch({scalar("alpha", 1)}); }));
  EXPECT_TRUE(rejects({"'gamma'", "alpha, beta"}, [&] { launch({scalar("gamma", 1)}); }));
  EXPECT_TRUE(rejects({"'alpha' is given twice"},
                      [&] { launch({scalar("alpha", 1), scalar("alpha", 2)}); }));
  EXPECT_TRUE(rejects({"WAVECAST_SCALAR_REAL"}, [&] { launch({counter("alpha", 1)}); }));
  EXPECT_THAT(x, ElementsAre(103, 106));
}

TEST_F(Elementwise, TakesSixteenTensorsAndNoMore) {
  std::string sum = "x0";
  for (int i = 1; i < 16; ++i) sum += " + x" + std::to_string(i);
  EXPECT_EQ(value_of(sum), 32);
  EXPECT_TRUE(refuses("map from=f32 expr='" + sum + " + x16'", {"17 tensors", "16"}));
}

TEST_F(Elementwise, AMistakeInAnExpressionComesWithItsColumn) {
  const std::vector<std::array<const char*, 3>> mistakes{
      {"x * * y", "column 5", "found '*'"},
      {"x + (y", "column 7", "expected ')'"},
      {"  x y", "column 5", "found 'y'"},
      {"1 + expp(x)", "column 5", "unknown function 'expp'"},
      {"max(x)", "column 1", "takes 2 arguments, not 1"},
      {"x ** 2", "column 3", "no power operator"},
      {"0 < x < 1", "column 7", "do not chain"},
      {"x * 1e50", "column 5", "outside the range"},
      {"x + offset", "column 5", "another name"},
      {"x \xC3\x97 y", "column 3", "found '\xC3\x97'"},
      {"", "column 1", "the expression ends"},
      {"x); } int y(", "column 2", "found ')'"},
      {"x ? 1", "column 6", "expected ':'"},
  };
  for (const auto& [text, column, problem] : mistakes) {
    EXPECT_TRUE(refuses(std::string("map from=f32 expr='") + text + "'", {column, problem}))
        << text;
  }
  EXPECT_TRUE(refuses("map from=f32 expr=" + std::string(60'000, '(') + "x", {"nested"}));
}

TEST_F(Elementwise, NamesAndSpacesDoNotChangeTheCacheKey) {
  const TemporaryFolder folder;
  const Context context({.cache_dir = folder.path().c_str()});
  EXPECT_EQ(context.warm("map expr=x*2+y from=f16", "cpu").compiled, 2);
  EXPECT_EQ(
      context.warm("map expr=\"int * 2.0 + \n while\" int=half while=f16 to=f16", "cpu").cached, 2);
}

TEST_F(Elementwise, ABadSpecSaysWhatToDo) {
  EXPECT_TRUE(refuses("math from=f16", {"fn= is missing"}));
  EXPECT_TRUE(refuses("math fn=pow from=f16", {"unknown fn 'pow'", "gelu_tanh"}));
  EXPECT_TRUE(refuses("math fn=add x=f16", {"'y' has no format", "from="}));
  EXPECT_TRUE(refuses("math fn=exp from=f16 y=f32", {"unknown key 'y'"}));
  EXPECT_TRUE(refuses("math fn=exp from=i32", {"i32", "use map"}));
  EXPECT_TRUE(refuses("math fn=exp from=f16 to=f64", {"the result is f64"}));
  EXPECT_TRUE(refuses("map expr=x*a from=f16 a=0.5", {"a=scalar"}));
  EXPECT_TRUE(refuses("map expr=a+1 a=scalar", {"no tensor"}));
  EXPECT_TRUE(refuses("map expr=x + 1 from=f16", {"outside quotes"}));
  EXPECT_TRUE(refuses("map expr='x + 1 from=f16", {"not closed"}));
}

TEST_F(Elementwise, ReportsItsOutputsShapeAndRefusesAnother) {
  const Kernel add = context_.prepare("math fn=add from=f32");
  const auto shaped = [](Sizes shape) { return Tensor(nullptr, WAVECAST_F32, std::move(shape)); };
  EXPECT_THAT(add.output_shape({shaped({5, 1, 3}), shaped({4, 1})}), ElementsAre(5, 4, 3));
  EXPECT_THAT(add.output_shape({shaped({0, 3}), shaped({})}), ElementsAre(0, 3));
  EXPECT_TRUE(rejects({"(2, 3)", "(2)", "do not broadcast"},
                      [&] { static_cast<void>(add.output_shape({shaped({2, 3}), shaped({2})})); }));
  const std::vector<float> x(6);
  const std::vector<float> out(6);
  EXPECT_TRUE(rejects({"input 'y'", "(2)", "(2, 3)"}, [&] {
    add.launch({floats(x, {2, 3}), floats(x, {2})}, {floats(out, {2, 3})});
  }));
  EXPECT_TRUE(rejects({"2 input tensors (x, y)"},
                      [&] { add.launch({floats(x, {6})}, {floats(out, {6})}); }));
}

TEST_F(Elementwise, WorksInPlaceUnlessThatInputIsBroadcast) {
  const Kernel mul = context_.prepare("math fn=mul from=f32");
  const std::vector<float> x{1, 2, 3, 4};
  mul.launch({floats(x, {4}), floats(x, {4})}, {floats(x, {1, 4})});
  EXPECT_THAT(x, ElementsAre(1, 4, 9, 16));
  EXPECT_TRUE(rejects({"overlaps the input 'y'"}, [&] {
    mul.launch({floats(x, {2, 2}), floats(x, {2})}, {floats(x, {2, 2})});
  }));
}

}  // namespace
}  // namespace wavecast::test
