// The C and C++ API as a caller sees it: errors, aliasing, allocations, threads and forks.
#include <gmock/gmock.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <thread>

#include "tests/support/support.h"

namespace {
std::atomic<size_t> allocations = 0;
}  // namespace

// Counts allocations. Not inlined, or g++ warns that new is paired with free.
[[gnu::noinline]] void* operator new(size_t size) {
  ++allocations;
  return std::malloc(size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, size_t /*size*/) noexcept {
  std::free(memory);
}

namespace wavecast::test {
namespace {

using testing::Each;

class Api : public testing::Test {
 protected:
  // Checks that the cast is rejected with all these words, and leaves the output untouched.
  testing::AssertionResult refuses(const std::vector<std::string>& words, const wavecast_tensor& x,
                                   const wavecast_tensor& y) {
    const auto result = rejects(words, [&] { context_.cast(x, y); });
    EXPECT_THAT(y_, Each(0xFFFF));
    return result;
  }

  Context context_;
  std::vector<float> x_ = std::vector(64, 1.5F);
  std::vector<uint16_t> y_ = std::vector<uint16_t>(64, 0xFFFF);
  Tensor input_{x_.data(), WAVECAST_F32, {4, 8}};
  Tensor output_{y_.data(), WAVECAST_F16, {4, 8}};
};

TEST_F(Api, AShapeMismatchErrorGivesBothShapes) {
  EXPECT_TRUE(
      refuses({"cast:", "(4, 8)", "(8, 4)"}, input_, Tensor(y_.data(), WAVECAST_F16, {8, 4})));
  EXPECT_TRUE(refuses({"(4, 8)", "(32)"}, input_, Tensor(y_.data(), WAVECAST_F16, {32})));
}

TEST_F(Api, AnInvalidTensorsErrorNamesTheCause) {
  EXPECT_TRUE(refuses({"input", "null data"}, Tensor(nullptr, WAVECAST_F32, {4, 8}), output_));
  EXPECT_TRUE(refuses({"input", "format 0"}, Tensor(x_.data(), 0, {4, 8}), output_));
  EXPECT_TRUE(refuses({"negative"}, Tensor(x_.data(), WAVECAST_F32, {-4, 8}), output_));
  EXPECT_TRUE(refuses({"larger than any memory"}, Tensor(x_.data(), WAVECAST_F32, {INT64_MAX, 8}),
                      output_));
  EXPECT_TRUE(refuses({"stride", "axis 0"}, input_.strided({INT64_MIN, 1}), output_));
  EXPECT_TRUE(refuses({"output is on hip:0", "cpu"}, input_,
                      Tensor(y_.data(), WAVECAST_F16, {4, 8}, {WAVECAST_DEVICE_HIP, 0})));
  EXPECT_TRUE(refuses({"type 0", "WAVECAST_DEVICE_CPU"},
                      Tensor(x_.data(), WAVECAST_F32, {4, 8}, {}), output_));
}

TEST_F(Api, OverlapIsRefused) {
  EXPECT_TRUE(refuses({"overlaps the input"}, Tensor(&y_[1], WAVECAST_BF16, {4, 8}), output_));
  EXPECT_TRUE(refuses({"overlaps the input"}, Tensor(y_.data(), WAVECAST_F32, {4, 8}), output_));
  EXPECT_TRUE(refuses({"overlaps the input"},
                      Tensor(y_.data(), WAVECAST_BF16, {4, 8}).strided({1, 4}), output_));
  EXPECT_TRUE(refuses({"overlaps the input"},
                      Tensor(&y_[7], WAVECAST_BF16, {4, 8}).strided({16, 1}),
                      output_.strided({16, 1})));
  EXPECT_TRUE(refuses({"overlap itself"}, input_, output_.strided({0, 1})));
  EXPECT_TRUE(refuses({"overlap itself"}, input_, output_.strided({7, 1})));
}

TEST_F(Api, InPlaceAndSideBySideSlicesWork) {
  y_.assign(64, 0x3FC0);
  context_.cast(Tensor(&y_[8], WAVECAST_BF16, {4, 8}).strided({16, 1}), output_.strided({16, 1}));
  for (size_t i = 0; i < y_.size(); ++i) EXPECT_EQ(y_[i], i % 16 < 8 ? 0x3E00 : 0x3FC0);
  y_.assign(64, 0x3FC0);
  context_.cast(Tensor(y_.data(), WAVECAST_BF16, {64}), Tensor(y_.data(), WAVECAST_F16, {64}));
  EXPECT_THAT(y_, Each(0x3E00));
}

TEST_F(Api, APackedOutputsRowsMustBeDenseAndStartOnAByte) {
  const Tensor packed(y_.data(), WAVECAST_E2M1, {4, 8});
  EXPECT_TRUE(refuses({"packed output", "start on a byte"}, input_, packed.strided({9, 1})));
  EXPECT_TRUE(refuses({"packed output", "stride 1"}, input_, packed.strided({16, 2})));
  EXPECT_TRUE(refuses({"packed output", "offset"}, input_, packed.strided({8, 1}, 1)));
}

TEST_F(Api, AnEmptyTensorNeedsNoKernelAndNoMemory) {
  const TemporaryFolder folder;
  const Context context({.cache_dir = folder.path().c_str(), .no_compile = 1});
  EXPECT_NO_THROW(context.cast(Tensor(nullptr, WAVECAST_F32, {0, 128}),
                               Tensor(nullptr, WAVECAST_E2M1, {0, 128})));
  EXPECT_TRUE(
      fails(WAVECAST_NOT_CACHED, {"from=f32 to=f16"}, [&] { context.cast(input_, output_); }));
}

TEST_F(Api, ABadSpecsErrorNamesTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "starts with an op"},
      {"kast from=f32 to=f16", "unknown op 'kast': choose cast"},
      {"cast from=f32 to=e4m3",
       "cast: unknown format 'e4m3': choose e4m3fn (OCP, max 448) or e4m3fnuz (gfx942, max 240)"},
      {"cast from=f32", "to= is missing"},
      {"cast from=f32 to=", "to= needs a value"},
      {"cast from=f32 to=f16 mode=up", "unknown key 'mode'"},
      {"cast from=f32 to=f16 to=bf16", "twice"},
      {"cast from=f32 to=f16 round=near", "nearest_even"},
      {"cast from=f32 to=f16 saturate=maybe", "true or false"},
      {"cast from=f32 to=f16,bf16", "one value"},
      {"cast from=f32 to=f16 seed=1", "at launch"},
      {"cast from f32", "key=value"}};
  for (const auto& [spec, message] : cases) {
    const std::string text = spec;
    EXPECT_TRUE(rejects({message}, [&] { static_cast<void>(context_.prepare(text)); }));
  }
}

TEST_F(Api, APreparedKernelChecksItsArguments) {
  const Kernel kernel = context_.prepare("CAST From=torch.float32 to=FP4");
  const Tensor packed(y_.data(), WAVECAST_E2M1, {4, 8});
  EXPECT_TRUE(rejects({"output is f16", "e2m1"}, [&] { kernel.launch({input_}, {output_}); }));
  EXPECT_TRUE(rejects({"to_packed"}, [&] { kernel.launch({input_}, {packed.unpacked()}); }));
  EXPECT_TRUE(
      rejects({"1 input tensor", "got 2"}, [&] { kernel.launch({input_, input_}, {packed}); }));
  EXPECT_TRUE(rejects({"'sead'", "seed"},
                      [&] { kernel.launch({input_}, {packed}, {counter("sead", 1)}); }));
  kernel.launch({input_}, {packed});
  EXPECT_EQ(y_[0], 0x3333);
}

TEST_F(Api, APreparedLaunchAllocatesNothing) {
  const Kernel kernel = context_.prepare("cast from=f32 to=f16");
  const std::vector<float> x(1 << 20, 1.5F);
  std::vector<uint16_t> y(x.size());
  const Tensor input(x.data(), WAVECAST_F32, {1024, 1024});
  const Tensor transposed = input.strided({1, 1024});
  const Tensor output(y.data(), WAVECAST_F16, {1024, 1024});
  const size_t before = allocations;
  kernel.launch({input}, {output});
  kernel.launch({transposed}, {output}, {counter("seed", 1)});
  EXPECT_EQ(allocations, before);
  EXPECT_GT(before, 0);
  EXPECT_EQ(y, std::vector<uint16_t>(x.size(), 0x3E00));
}

TEST_F(Api, ARowOpsLaunchAllocatesNothing) {
  const Kernel kernel = context_.prepare("rmsnorm from=f32 weight=none scheme=token to=i8");
  std::vector<float> x(1 << 20, -2);
  std::vector<int8_t> y(x.size());
  std::array<float, 2> scales{};
  const Tensor input(x.data(), WAVECAST_F32, {2, 1 << 19});
  const Tensor output(y.data(), WAVECAST_I8, {2, 1 << 19});
  const Tensor scale(scales.data(), WAVECAST_F32, {2, 1});
  std::vector<uint8_t> workspace(kernel.workspace_size({input}));
  const size_t before = allocations;
  kernel.launch({input}, {output, scale});
  kernel.launch({input}, {output, scale}, {scalar("eps", 0)}, nullptr,
                {workspace.data(), workspace.size()});
  EXPECT_EQ(allocations, before);
  EXPECT_EQ(y, std::vector<int8_t>(x.size(), -127));
}

TEST_F(Api, ManyThreadsShareOneCompileAndOnePool) {
  const TemporaryFolder folder;
  int compiles = 0;
  const Context context(
      {.cache_dir = folder.path().c_str(),
       .log_level = WAVECAST_LOG_INFO,
       .log_sink = [](void* count, int32_t, const char*) { ++*static_cast<int*>(count); },
       .log_user_data = &compiles});
  std::array<std::vector<uint64_t>, 8> results;
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (auto& result : results) {
      threads.emplace_back([&] {
        result = cast_codes(context, type_named("u8"), type_named("f16"),
                            std::vector<uint64_t>(400'000, 2));
      });
    }
  }
  EXPECT_EQ(compiles, 1);
  EXPECT_THAT(results, Each(std::vector<uint64_t>(400'000, 0x4000)));
}

TEST_F(Api, WorkGoesOnIfThreadsCannotBeCreated) {
  const std::vector<uint64_t> twos(400'000, 2);
  const auto expected = cast_codes(context_, type_named("u8"), type_named("f16"), twos);
  // No address space has room for such a stack.
  pthread_attr_t usual;
  pthread_attr_t impossible;
  pthread_getattr_default_np(&usual);
  pthread_getattr_default_np(&impossible);
  pthread_attr_setstacksize(&impossible, size_t{1} << 60);
  ASSERT_EQ(pthread_setattr_default_np(&impossible), 0);
  const auto result =
      cast_codes(Context({.cpu_threads = 8}), type_named("u8"), type_named("f16"), twos);
  pthread_setattr_default_np(&usual);
  EXPECT_EQ(result, expected);
  EXPECT_EQ(result.back(), 0x4000);
}

TEST_F(Api, AForkedChildCompilesAndRunsOnItsOwn) {
  const TemporaryFolder folder;
  const Context context({.cache_dir = folder.path().c_str(), .cpu_threads = 2});
  const std::vector<uint64_t> twos(400'000, 2);
  const auto works = [&](const char* to) {
    return type_named(to).value(
               cast_codes(context, type_named("u8"), type_named(to), twos).back()) == 2;
  };
  ASSERT_TRUE(works("f16"));
  const pid_t child = fork();
  if (child == 0) _exit(works("f16") && works("bf16") ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(works("f32"));
}

TEST_F(Api, OptionStructsMayBeOlderOrNewer) {
  const wavecast_tensor x = input_;
  const wavecast_tensor y = output_;
  struct Newer {
    wavecast_cast_options known;
    int64_t extra;
  } newer{.known = {.struct_size = sizeof(Newer)}, .extra = 0};
  EXPECT_EQ(wavecast_cast(context_.get(), &x, &y, &newer.known, nullptr), WAVECAST_OK);
  newer.extra = 1;
  EXPECT_EQ(wavecast_cast(context_.get(), &x, &y, &newer.known, nullptr),
            WAVECAST_INVALID_ARGUMENT);
  const wavecast_cast_options older{.struct_size = sizeof(size_t), .round = 99};
  EXPECT_EQ(wavecast_cast(context_.get(), &x, &y, &older, nullptr), WAVECAST_OK);
  const wavecast_cast_options unsized{};
  EXPECT_EQ(wavecast_cast(context_.get(), &x, &y, &unsized, nullptr), WAVECAST_INVALID_ARGUMENT);
  EXPECT_THAT(wavecast_last_error(), testing::HasSubstr("sizeof(wavecast_cast_options)"));
}

TEST_F(Api, NullArgumentsAreErrors) {
  const wavecast_tensor x = input_;
  const wavecast_tensor y = output_;
  EXPECT_EQ(wavecast_cast(nullptr, &x, &y, nullptr, nullptr), WAVECAST_INVALID_ARGUMENT);
  EXPECT_EQ(wavecast_cast(context_.get(), &x, nullptr, nullptr, nullptr),
            WAVECAST_INVALID_ARGUMENT);
  EXPECT_EQ(wavecast_prepare(context_.get(), nullptr, kCpu, nullptr), WAVECAST_INVALID_ARGUMENT);
  EXPECT_EQ(wavecast_launch(nullptr, nullptr), WAVECAST_INVALID_ARGUMENT);
  EXPECT_EQ(wavecast_context_create(nullptr, nullptr), WAVECAST_INVALID_ARGUMENT);
}

TEST_F(Api, WarmingLetsAnotherContextRunWithoutCompiling) {
  const TemporaryFolder folder;
  const Context builder({.cache_dir = folder.path().c_str()});
  EXPECT_EQ(builder.warm("cast from=f32 to=f16,bf16", "cpu").compiled, 4);
  EXPECT_EQ(builder.warm("cast from=f32 to=f16", "cpu").cached, 2);
  Context({.cache_dir = folder.path().c_str(), .no_compile = 1})
      .prepare("cast from=f32 to=f16")
      .launch({input_}, {output_});
  EXPECT_EQ(y_[31], 0x3E00);
}

TEST(Formats, AcceptTheNamesOfOtherLibraries) {
  const std::vector<std::pair<const char*, wavecast_format>> names{
      {"float16", WAVECAST_F16},
      {"HALF", WAVECAST_F16},
      {"fp16", WAVECAST_F16},
      {"bfloat16", WAVECAST_BF16},
      {"float8_e4m3fn", WAVECAST_E4M3FN},
      {"F8_E4M3", WAVECAST_E4M3FN},
      {"torch.float8_e4m3fnuz", WAVECAST_E4M3FNUZ},
      {"int8", WAVECAST_I8},
      {"fp8", WAVECAST_E4M3FN},
      {"bf8", WAVECAST_E5M2}};
  for (const auto& [name, format] : names) EXPECT_EQ(format_from_name(name), format) << name;
  EXPECT_EQ(format_from_name("fp8", "gfx942"), WAVECAST_E4M3FNUZ);
  EXPECT_EQ(format_from_name("bf8", "gfx942:xnack-"), WAVECAST_E5M2FNUZ);
  for (const Type& type : all_types()) {
    EXPECT_STREQ(wavecast_format_name(type.format), type.name);
    EXPECT_EQ(wavecast_format_bits(type.format), type.bits);
  }
}

TEST(Formats, HaveDlpackCodes) {
  const std::vector<std::array<int, 3>> cases{{2, 32, WAVECAST_F32},    {4, 16, WAVECAST_BF16},
                                              {10, 8, WAVECAST_E4M3FN}, {13, 8, WAVECAST_E5M2FNUZ},
                                              {17, 4, WAVECAST_E2M1},   {1, 4, WAVECAST_U4},
                                              {6, 8, WAVECAST_BOOL}};
  wavecast_format format = 0;
  for (const auto& [code, bits, expected] : cases) {
    EXPECT_EQ(wavecast_format_from_dlpack(code, bits, &format), WAVECAST_OK);
    EXPECT_EQ(format, expected);
  }
  EXPECT_EQ(wavecast_format_from_dlpack(5, 64, &format), WAVECAST_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace wavecast::test
