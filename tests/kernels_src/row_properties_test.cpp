// Row ops against their references, and for the same bits in every form, layout and batch.
#include <gmock/gmock.h>

#include <random>

#include "runtime/ops/rows/keys.h"
#include "tests/support/support.h"
#include "tools/verify/rows/trial.h"

namespace wavecast::test {
namespace {

using runtime::Spec;
using verify::rows::Arrangement;
using verify::rows::Layout;
using verify::rows::make_problem;
using verify::rows::Problem;
using verify::rows::Shape;
using verify::rows::Trial;
using verify::rows::Values;

class Rows : public testing::TestWithParam<const char*> {
 protected:
  void TearDown() override {
    EXPECT_GT(tally_.compared, 0);
    EXPECT_EQ(tally_.wrong, 0) << tally_.first_wrong;
  }

  Spec parse(const std::string& words) {
    return runtime::parse_spec(runtime::split_words(words), fast_.devices().get(kCpu).target());
  }

  Arrangement any_arrangement() {
    const uint64_t bits = random_();
    return {
        .layout = bits % 2 == 0 ? Layout::mixed : Layout((bits >> 8) % verify::rows::kLayoutCount),
        .in_place = (bits & 2) != 0,
        .workspace = (bits & 4) != 0,
        .seed = random_()};
  }

  Shape any_shape() {
    constexpr std::array kWidths = {8, 40, 70, 300, 1100, 5000};
    const auto up_to = [&](uint64_t limit) { return static_cast<int64_t>(1 + random_() % limit); };
    Shape shape(up_to(3));
    for (int64_t& size : shape) size = up_to(4);
    shape.push_back(up_to(kWidths.at(random_() % kWidths.size())));
    if (random_() % 2 == 0) shape.back() = (shape.back() + 31) / 32 * 32;
    if (shape.back() > 1000) shape = {up_to(3), shape.back()};
    return shape;
  }

  runtime::Context fast_{{.cpu_threads = 1}};
  runtime::Context threads_{{.cpu_threads = 3}};
  runtime::Context warp_32_{{.warp_size = 32}};
  runtime::Context warp_64_{{.warp_size = 64}};
  verify::Tally tally_;
  std::mt19937_64 random_{4};  // NOLINT(bugprone-random-generator-seed): runs must repeat.
};

// Unless the tests are thorough, the specs take the two warp sizes in turn.
TEST_P(Rows, GiveTheSameBitsForAnyShapeStrideAlignmentAndForm) {
  size_t turn = 0;
  for (const Spec& spec :
       verify::rows::standard_specs(GetParam(), fast_.devices().get(kCpu).target())) {
    SCOPED_TRACE(spec.text());
    std::vector contexts{&fast_, &threads_, ++turn % 2 == 0 ? &warp_32_ : &warp_64_};
    if (is_thorough()) contexts.push_back(turn % 2 == 0 ? &warp_64_ : &warp_32_);
    for (int round = 0; round < (is_thorough() ? 200 : 24); ++round) {
      const Values values = round % 4 == 0 ? Values::extreme : Values::usual;
      Trial trial(fast_, fast_.kernel(spec, kCpu),
                  make_problem(spec, any_shape(), random_(), values), tally_);
      trial.run(fast_.kernel(spec, kCpu));
      for (runtime::Context* context : contexts) {
        trial.run(context->kernel(spec, kCpu), any_arrangement());
      }
    }
    ASSERT_EQ(tally_.wrong, 0) << tally_.first_wrong;
  }
}

INSTANTIATE_TEST_SUITE_P(Op, Rows,
                         testing::Values("quantize", "dequantize", "rmsnorm", "layernorm",
                                         "softmax", "log_softmax", "silu_mul", "gelu_mul",
                                         "reduce"),
                         [](const auto& info) { return std::string(info.param); });

class RowSpec : public Rows {};

// Many rows make the teams small, and few make them large.
TEST_P(RowSpec, IsRightInModelsShapesOnEveryForm) {
  const Spec spec = parse(GetParam());
  runtime::Context baseline({.cpu_isa = jit::host_isa() == "aarch64" ? nullptr : "x86-64"});
  const std::vector<Shape> shapes{{65536, 1}, {2100, 46}, {70, 2880}, {3, 3584},  {2, 7168},
                                  {2, 16383}, {2, 16385}, {1, 50257}, {1, 262144}};
  for (Shape shape : shapes) {
    if (runtime::rows::has(spec, "axis")) std::swap(shape[0], shape[1]);
    if (runtime::rows::has(spec, "axis") && shape[1] < 3) shape[1] = shape[0] < 20000 ? 19 : 1;
    Trial trial(fast_, fast_.kernel(spec, kCpu), make_problem(spec, shape, random_()), tally_);
    trial.run(fast_.kernel(spec, kCpu));
    trial.run(baseline.kernel(spec, kCpu));
    trial.run(threads_.kernel(spec, kCpu),
              {.layout = Layout::sliced, .in_place = true, .workspace = true});
    trial.run(warp_32_.kernel(spec, kCpu), {.workspace = true});
    trial.run(warp_64_.kernel(spec, kCpu), {.in_place = true});
  }
}

class RowInABatch : public Rows {};

TEST_P(RowInABatch, HasTheBitsThatItHasAlone) {
  const Spec spec = parse(GetParam());

  // Over 2^16 threads, so that each takes several packs.
  for (const Shape& shape : {Shape{4200, 512}, Shape{9, 20000}}) {
    const Problem batch = make_problem(spec, shape, 1);
    const auto last = static_cast<size_t>(shape[0] - 1);
    Problem alone = batch;
    for (auto& [name, array] : alone.inputs) {
      if (array.shape.size() < 2) continue;
      array.codes.erase(array.codes.begin(), array.codes.begin() + last * array.shape[1]);
      array.shape[0] = 1;
    }
    const auto all = verify::rows::run(warp_64_.kernel(spec, kCpu), batch).outputs;
    for (runtime::Context* context : {&fast_, &warp_32_, &warp_64_}) {
      const auto own = verify::rows::run(context->kernel(spec, kCpu), alone, {.workspace = true});
      for (const auto& [name, output] : own.outputs) {
        const auto in_batch = std::span(all.at(name).codes).last(output.codes.size());
        tally_.count(std::ranges::equal(output.codes, in_batch), [&which = name] { return which; });
      }
    }
  }
}

constexpr auto kSpecs = std::to_array<const char*>({
    "reduce from=f32 fn=sum axis=0",
    "reduce from=f32 fn=sum",
    "rmsnorm from=f32",
    "layernorm from=f32",
    "softmax from=f32",
    "log_softmax from=f32",
    "rmsnorm from=bf16 residual=true stepwise=true scheme=token to=fp8 unquantized=true",
    "gelu_mul from=f32 y=true",
    "quantize from=bf16 scheme=mx to=fp8",
});
INSTANTIATE_TEST_SUITE_P(Spec, RowSpec, testing::ValuesIn(kSpecs));
// The first has no rows to take out.
INSTANTIATE_TEST_SUITE_P(Spec, RowInABatch, testing::ValuesIn(kSpecs.begin() + 1, kSpecs.end()));

class LargeTensor : public Rows {};

// From 2^21 elements, a GPU's thread takes several packs even where rows have no totals.
TEST_P(LargeTensor, EqualsTheReference) {
  const Spec spec = parse(GetParam());
  Trial(fast_, fast_.kernel(spec, kCpu), make_problem(spec, {730, 2886}, 1), tally_)
      .run(warp_32_.kernel(spec, kCpu));
}

INSTANTIATE_TEST_SUITE_P(Spec, LargeTensor,
                         testing::Values("quantize from=bf16 scheme=block to=fp8",
                                         "dequantize from=fp8 scheme=token to=bf16"));

class RowChecks : public Rows {};

// Each kernel differs from the spec that it is checked against by one rounding or so.
TEST_F(RowChecks, NoticeAKernelThatIsSlightlyWrong) {
  const std::vector<std::pair<std::string, std::string>> pairs{
      {"rmsnorm from=f32", "eps=1.01e-6"},
      {"rmsnorm from=bf16 residual=true", "stepwise=true"},
      {"silu_mul from=f32", "alpha=1.00001"},
      {"quantize from=bf16 scheme=token to=fp8", "reciprocal=true"}};
  for (const auto& [words, change] : pairs) {
    const Spec spec = parse(words);
    verify::Tally own;
    Trial(fast_, fast_.kernel(spec, kCpu), make_problem(spec, {400, 64}, 1), own)
        .run(fast_.kernel(parse(std::string(words).append(" ").append(change)), kCpu));
    tally_.count(own.wrong > 0, [&which = change] { return which; });
  }
}

}  // namespace
}  // namespace wavecast::test
