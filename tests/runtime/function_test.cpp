// Users' own kernels: how they are specialised, cached and launched.
#include <gmock/gmock.h>

#include <filesystem>
#include <numeric>
#include <thread>

#include "jit/user/user_source.h"
#include "tests/support/compilers.h"

namespace wavecast::test {
namespace {

namespace fs = std::filesystem;
using testing::Each;
using testing::ElementsAre;

constexpr const char* kStore = "WAVECAST_GLOBAL void store(int* out) { *out = VALUE; }\n";

class OwnKernel : public testing::Test {
 protected:
  int value_stored(const KernelSource& source) {
    int value = 0;
    context_.compile(source).launch({}, &value);
    return value;
  }

  size_t compiles(const KernelSource& source) { return context_.warm(source, "cpu").compiled; }

  testing::AssertionResult refuses(const KernelSource& source,
                                   const std::vector<std::string>& words,
                                   wavecast_status status = WAVECAST_INVALID_ARGUMENT) {
    return fails(status, words, [&] { static_cast<void>(context_.compile(source)); });
  }

  TemporaryFolder folder_;
  fs::path cache_ = folder_.path() / "cache";
  Context context_{{.cache_dir = cache_.c_str()}};
};

TEST_F(OwnKernel, IsSpecialisedByTypesModesAndConstants) {
  KernelSource source{.text = R"(
#include "wavecast/arithmetic.h"
namespace mine {
template <class U, int Count>
WAVECAST_GLOBAL void scale(const float* x, U* y) {
  for (int i = 0; i < Count; ++i) y[i] = wavecast::convert<U, R>(FLIP ? -x[i] * FACTOR : x[i]);
}
})",
                      .entry = "mine::scale<T, N>",
                      .parameters = "T=torch.bfloat16 R=ru N=2 FLIP=true FACTOR=-1.5f"};
  const std::array<float, 3> x{1.001F, 2, 3};
  std::array<uint16_t, 3> y{};
  context_.compile(source).launch({}, x.data(), y.data());
  EXPECT_THAT(y, ElementsAre(0x3FC1, 0x4040, 0));
  source.parameters = "FACTOR=-1.5f FLIP=true N=2,3 R=up T=bf16,fp8";
  const WarmCounts counts = context_.warm(source, "cpu");
  EXPECT_EQ(counts.compiled, 3);
  EXPECT_EQ(counts.cached, 1);
  EXPECT_TRUE(refuses(source, {"one value"}));
}

TEST_F(OwnKernel, TakesNoSourceTextAsAParameter) {
  for (const char* parameters : {"VALUE=1;int", "VALUE=exit(1)", "VALUE=010", "VALUE=-010u",
                                 "VALUE=", "1X=2", "VALUE=1 VALUE=2", "VALUE"}) {
    EXPECT_TRUE(refuses({.text = kStore, .entry = "store", .parameters = parameters}, {}))
        << parameters;
  }
  EXPECT_TRUE(refuses({.text = kStore}, {"entry is missing"}));
  EXPECT_TRUE(refuses({.text = kStore, .entry = "store); int x("}, {"no kernel's name"}));
}

TEST_F(OwnKernel, GivesAHintWhereTheCompilersMessageHasNone) {
  EXPECT_TRUE(refuses({.text = "__global__ void k() {}", .entry = "k"}, {"familiar.h"},
                      WAVECAST_COMPILE_FAILED));
  EXPECT_TRUE(
      refuses({.text = "#include \"wavecast/device.h\"\nint x = free_blocks;", .entry = "k"},
              {"#include \"wavecast/familiar.h\""}, WAVECAST_COMPILE_FAILED));
  EXPECT_TRUE(refuses({.text = "template <class T> WAVECAST_GLOBAL void k() {}", .entry = "k"},
                      {"template arguments"}, WAVECAST_COMPILE_FAILED));
}

// Kernels had to define these names before wavecast had them.
TEST_F(OwnKernel, KeepsItsOwnDefinitionsOfFamiliarNames) {
  for (const std::string definition :
       {"float powf(float, float) { return 42; }\n#define VALUE powf(2, 2)",
        "float exp(float) { return 42; }\n#define VALUE exp(1.0)",
        "template <class T> T sqrt(T) { return 42; }\n#define VALUE sqrt(1.0F)",
        "struct __half_raw { int y = 42; };\n#define VALUE __half_raw().y",
        "constexpr int INT32_MAX = 40, pow = 2;\n#define VALUE INT32_MAX + pow",
        "int __dp4a(int, int, int) { return 42; }\n#define VALUE __dp4a(1U, 1U, 1U)",
        "#ifndef FLT_MIN\n#define FLT_MIN 42\n#endif\n#define VALUE FLT_MIN + INT8_MAX - 127",
        "#ifndef assert\n#define assert(x) 42\n#endif\n#define VALUE assert(false)",
        "constexpr int INT32_MAX = 38;\n#define VALUE INT32_MAX + powf(2, 2)",
        "namespace { enum { pow = 42 }; }\n#define VALUE pow",
        "int __ballot(int) { return 42; }\n#define VALUE __ballot(1) + __lane_id()"}) {
    EXPECT_EQ(value_stored({.text = "#include <cuda_fp16.h>\n" + definition + "\n" + kStore,
                            .entry = "store"}),
              42)
        << definition;
  }
}

TEST_F(OwnKernel, AddsItsOverloadsForOtherTypesToThoseOfTheMathLibrary) {
  const std::string text = R"(#include <cuda_fp16.h>
__device__ half sqrt(half x) { return x; }
__device__ int log2(int x) { return x; }
#define VALUE sqrt(1e6F) + float(sqrt(half(100))) + log2(8.0F) + log2(20)
)";
  EXPECT_EQ(value_stored({.text = text + kStore, .entry = "store"}), 1123);
}

TEST_F(OwnKernel, ParsesNoHeaderForNamesThatItDoesNotUse) {
  const auto on_demand_headers = [](const std::string& text) {
    const jit::Target target = jit::Target::parse("gfx942");
    const jit::Program program =
        jit::user_program(jit::resolve_includes({.text = text, .entry = "k"}), "", "", target);
    std::vector<std::string> names;
    for (const jit::Header& header : jit::Source(program, target).headers) {
      const fs::path path = header.name;
      if (path.parent_path().filename() == "on_demand") names.push_back(path.filename());
    }
    return names;
  };
  EXPECT_THAT(on_demand_headers(
                  "#include <cmath>\nx = expf(wavecast::exp(y)); // powf\n/* assert */ \"log\""),
              testing::IsEmpty());
  EXPECT_THAT(on_demand_headers("#include \"wavecast/functions.h\"\nx = exp(y);"),
              testing::IsEmpty());
  EXPECT_THAT(on_demand_headers("#include <cmath>\nx = std::isnan(y);"), ElementsAre("c_math.h"));
  for (const std::string before : {"/*a*/* p", "/*a*//*b*/", R"("5\" ")", R"('"')", "1'000"}) {
    EXPECT_THAT(on_demand_headers("#include <cmath>\n" + before + " + powf(x, y);"),
                ElementsAre("c_math.h"))
        << before;
  }
}

TEST_F(OwnKernel, PrintsOnTheCpu) {
  const Function function = context_.compile(
      {.text =
           R"(WAVECAST_GLOBAL void k() { printf("%s %u %.1f\n", "thread", wavecast::thread_in_block(), 0.5F); })",
       .entry = "k"});
  testing::internal::CaptureStdout();
  function.launch({.threads = 2});
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "thread 0 0.5\nthread 1 0.5\n");
}

TEST_F(OwnKernel, FailsItsLaunchOnAFalseAssertionUnlessNdebugIsDefined) {
  KernelSource source{.text =
                          "WAVECAST_GLOBAL void k(int* n) {\n"
                          "  assert(wavecast::thread_in_block() != *n); }",
                      .entry = "k"};
  int n = 37;
  const auto launch = [&] { context_.compile(source).launch({.threads = 64}, &n); };
  EXPECT_TRUE(fails(WAVECAST_DEVICE_ERROR, {"!= *n", "kernel.cu:2", "thread 37"}, launch));
  n = 64;
  EXPECT_NO_THROW(launch());
  n = 37;
  source.options = {"-DNDEBUG"};
  source.text += "\nWAVECAST_GLOBAL void other() { assert(declared_only_for_debugging); }";
  EXPECT_NO_THROW(launch());
}

TEST_F(OwnKernel, FindsHeadersInMemoryAndBesideEachOther) {
  EXPECT_EQ(
      value_stored(
          {.text = std::string("#include <lib/a.h>\n#  include \"lib/a.h\" // again\n") + kStore,
           .entry = "store",
           .headers =
               {{"lib/a.h", "#pragma once\n#include \"b.h\"\nconstexpr int VALUE = kB + kC;"},
                {"lib/b.h",
                 "#include \"../c.h\"\n#if 0\n#include <vector>\n#endif\nconstexpr int kB = 40;"},
                {"c.h", "constexpr int kC = 2;"}}}),
      42);
}

TEST_F(OwnKernel, IsKeyedByItsHeadersContentsAndNotTheirPaths) {
  const auto in_folder = [&](const std::string& name, const std::string& value) {
    const fs::path path = folder_.path() / name;
    fs::create_directories(path / "sub");
    write_file(path / "sub/a.h", "#include \"b.h\"");
    write_file(path / "sub/b.h", "#define VALUE " + value);
    return KernelSource{.text = std::string("#include \"sub/a.h\"\n") + kStore,
                        .file_name = path / "k.cu",
                        .entry = "store",
                        .include_dirs = {path}};
  };
  EXPECT_EQ(value_stored(in_folder("first", "1")), 1);
  EXPECT_EQ(compiles(in_folder("a copy", "1")), 0);
  KernelSource changed = in_folder("first", "2");
  EXPECT_EQ(value_stored(changed), 2);
  changed.options = {"-I", std::exchange(changed.include_dirs, {}).front()};
  EXPECT_EQ(compiles(changed), 0);
  changed.options = {"-I/no/such/folder"};
  EXPECT_TRUE(refuses(changed, {"/no/such/folder"}));
}

TEST_F(OwnKernel, SeesTheHeadersThatItsKeyCoversAndNoOthers) {
  write_file(folder_.path() / "math.h", "#define VALUE 9");
  KernelSource source{.text = std::string("#if __has_include(<math.h>) && !__has_include( "
                                          "\"none.h\" )\n#include \"math.h\"\n#endif\n") +
                              kStore,
                      .entry = "store",
                      .include_dirs = {folder_.path()}};
  EXPECT_EQ(value_stored(source), 9);
  source.text = "#define H \"" + (folder_.path() / "math.h").string() + "\"\n#include H\n" + kStore;
  EXPECT_TRUE(refuses(source, {"kernel.cu:2", "not a macro"}, WAVECAST_COMPILE_FAILED));
}

TEST_F(OwnKernel, IsKeyedByItsOptions) {
  EXPECT_EQ(value_stored({.text = kStore, .entry = "store", .options = {"-DVALUE=1"}}), 1);
  EXPECT_EQ(value_stored({.text = kStore, .entry = "store", .options = {"-D", "VALUE=2"}}), 2);
  EXPECT_EQ(
      value_stored(
          {.text = kStore, .entry = "store", .options = {"-DVALUE=__cplusplus", "-std=c++20"}}),
      202002);
  EXPECT_EQ(compiles({.text = kStore, .entry = "store", .options = {"-DVALUE=2"}}), 0);
  EXPECT_TRUE(refuses({.text = kStore, .entry = "store", .options = {"-include", "a.h"}},
                      {"cache cannot see"}));
  EXPECT_TRUE(refuses({.text = kStore, .entry = "store", .options = {"-DVALUE=1", "--no-such"}},
                      {"--no-such"}, WAVECAST_COMPILE_FAILED));
}

TEST_F(OwnKernel, IsTheSameWithAByteOrderMarkAndWindowsLineEnds) {
  const KernelSource clean{.text = std::string("#include \"a.h\"\n") + kStore,
                           .entry = "store",
                           .headers = {{"a.h", "#define VALUE \\\n 7\n"}}};
  EXPECT_EQ(value_stored(clean), 7);
  KernelSource saved = clean;
  saved.text = std::string("\xEF\xBB\xBF#include \"a.h\"\r\n") + kStore;
  saved.headers["a.h"] = "\xEF\xBB\xBF#define VALUE \\\r\n 7";
  EXPECT_EQ(compiles(saved), 0);
  saved.text = "\xFF\xFE#";
  EXPECT_TRUE(refuses(saved, {"UTF-16"}));
}

TEST_F(OwnKernel, LoadsFromTheCacheWithNoCompiler) {
  const KernelSource source{.text = kStore, .entry = "store", .parameters = "VALUE=5"};
  compiles(source);
  const Context serving({.cache_dir = cache_.c_str(), .worker_dir = "/none", .no_compile = 1});
  const Function function = serving.compile(source);
  EXPECT_EQ(function.get(), serving.compile(source).get());
  EXPECT_TRUE(
      std::string_view(static_cast<const char*>(function.info().code), function.info().code_size)
          .starts_with("\177ELF"));
  int value = 0;
  function.launch({}, &value);
  EXPECT_EQ(value, 5);
}

TEST_F(OwnKernel, ChecksItsArgumentsAndGridBeforeItRuns) {
  const Function function =
      context_.compile({.text = "struct S { char c; double d; }; WAVECAST_GLOBAL void f(int* out, "
                                "short a, S s) { *out = a + s.c * s.d; }",
                        .entry = "f"});
  EXPECT_THAT(std::span(function.info().argument_sizes, function.info().argument_count),
              ElementsAre(8, 2, 16));
  EXPECT_THAT(std::span(function.info().argument_formats, 3),
              ElementsAre(WAVECAST_POINTER_ARGUMENT, WAVECAST_I16, 0));
  const struct {
    char c = 4;
    double d = 2.5;
  } s;
  int out = 0;
  const short one = 1;
  EXPECT_TRUE(rejects({"takes 3 arguments, but got 2"}, [&] { function.launch({}, &out, one); }));
  EXPECT_TRUE(
      rejects({"argument 2 of 3 has 2 bytes", "4 here"}, [&] { function.launch({}, &out, 1, s); }));
  const std::vector<std::pair<Grid, const char*>> grids{
      {{.threads = {33, 32}}, "1024"},
      {{.threads = 0}, "size of 0"},
      {{.blocks = {1, 0}}, "give 1"},
      {{.blocks = {1, 70'000}}, "65535"},
      {{.blocks = 1 << 23, .threads = 1024}, "2^32"},
      {{.shared_bytes = 1 << 20}, "shared memory"}};
  for (const auto& grid : grids) {
    EXPECT_TRUE(rejects({grid.second}, [&] { function.launch(grid.first, &out, one, s); }));
  }
  EXPECT_TRUE(rejects({"-1"}, [&] { function.launch({.blocks = -1}, &out, one, s); }));
  function.launch({.blocks = 0}, &out, one, s);
  EXPECT_EQ(out, 0);
  function.launch({}, &out, one, s);
  EXPECT_EQ(out, 11);
  EXPECT_NO_THROW(
      context_.compile({.text = "extern \"C\" WAVECAST_GLOBAL void index() {}", .entry = "index"})
          .launch({}));
}

struct CompilerAndTarget {
  TestCompiler compiler;
  const char* target;
};

void PrintTo(const CompilerAndTarget& pairing, std::ostream* stream) {
  *stream << pairing.compiler.name << "_" << pairing.target;
}

class WithEachCompiler : public testing::TestWithParam<CompilerAndTarget> {
 protected:
  void SetUp() override { static_cast<void>(GetParam().compiler.is_installed()); }

  void warm(const KernelSource& source) const {
    const std::string kind(jit::name_of(GetParam().compiler.kind));
    Context({.cache_dir = folder_.path().c_str(),
             .compiler = kind.c_str(),
             .hiprtc = GetParam().compiler.hiprtc})
        .warm(source, GetParam().target);
  }

  TemporaryFolder folder_;
};

TEST_P(WithEachCompiler, AnErrorHasTheUsersFileAndLine) {
  const auto names = [&](const KernelSource& source, const std::string& file, int line) {
    const std::string number = std::to_string(line);
    const bool is_nvrtc = GetParam().compiler.kind == jit::CompilerKind::nvrtc;
    return fails(WAVECAST_COMPILE_FAILED,
                 {file + (is_nvrtc ? "(" + number + ")" : ":" + number + ":")},
                 [&] { warm(source); });
  };
  KernelSource source{.text = std::string("#include \"my/values.h\"\n\n") + kStore,
                      .file_name = "src/my kernel.cu",
                      .entry = "store",
                      .parameters = "T=f16",
                      .headers = {{"my/values.h", "\n"}}};
  EXPECT_TRUE(names(source, "my kernel.cu", 3));
  source.headers["my/values.h"] = "#define VALUE 1\n#include <vector>";
  EXPECT_TRUE(names(source, "my/values.h", 2));
  source.headers["my/values.h"] = "#define VALUE 1";
  source.entry = "stor";
  EXPECT_TRUE(names(source, "<entry>", 1));
}

TEST_P(WithEachCompiler, TakesSourceWrittenForCudaOrHip) {
  const KernelSource source{.text = R"(
#include <cuda_fp16.h>
#include <hip/hip_runtime.h>
#include <cstdint>
__constant__ float kGain = 2;
__host__ __device__ inline int twice(int x) { return 2 * x; }
template <typename scalar_t>
static __device__ __forceinline__ float widen(const scalar_t* __restrict__ x) { return static_cast<float>(*x); }
template <typename scalar_t, int kWidth>
__global__ void __launch_bounds__(256, 2) k(const scalar_t* __restrict__ x, float4* y, float2 s, std::int64_t n) {
  extern __shared__ __align__(16) float buffer[];
  static __shared__ half2 pairs[4];
  const dim3 block = blockDim;
  float4 v = __ldg(y + min(threadIdx.x, 3u));
  half h = widen(x) > -INFINITY ? __float2half(fmaxf(v.x, s.y)) : half(0.f);
  h += __float2half(kGain);
  buffer[twice(threadIdx.x)] = __shfl_xor_sync(0xffffffff, s, 1, kWidth).x + block.x;
  pairs[n & 3] = __hmul2(make_half2(h, h), __float2half2_rn(0.5f));
  __syncthreads();
  atomicAdd(&y->w, buffer[1] + __low2float(pairs[1]));
})",
                            .entry = "k<T, 16>",
                            .parameters = "T=f16",
                            .options = {"-O3", "-std=c++17"}};
  EXPECT_NO_THROW(warm(source));
}

TEST_P(WithEachCompiler, TakesPrintfAssertAndAnnotatedLambdas) {
  EXPECT_NO_THROW(warm({.text = R"(#include <cassert>
#include <cstdio>
#include <cuda_runtime.h>
__global__ void k(float* x, const __grid_constant__ int n) {
  constexpr float kLowest = -INFINITY;
  const auto clamp = [=] __host__ __device__(float y) { return y > kLowest ? std::sqrt(y) : NAN; };
  assert(n > 0 && "n counts rows");
  if (n == 7) __trap();
  x[0] = clamp(x[1]);
  printf("%d %f\n", n, x[0]);
})",
                        .entry = "k"}));
}

TEST_P(WithEachCompiler, SaysWhatToUseForAMissingName) {
  const auto advises = [&](const std::string& statement, const std::string& advice) {
    return fails(WAVECAST_COMPILE_FAILED, {advice}, [&] {
      warm({.text = "#include <cub/cub.cuh>\n__global__ void k() { " + statement + "; }",
            .entry = "k"});
    });
  };
  EXPECT_TRUE(advises("__nv_fp8_e4m3 x", "include <cuda_fp8.h>"));
  EXPECT_TRUE(advises("cub::BlockScan<int, 64> scan", "write the scan with __shfl_up_sync"));
  EXPECT_TRUE(advises("c10::Half x", "T=f16"));
}

TEST_P(WithEachCompiler, KeepsTheUsersMacrosOutOfTheLibrary) {
  std::string text;
  for (char name = 'A'; name < 'N'; ++name) text += std::string("#define ") + name + " 1\n";
  KernelSource source{.text = text +
                              "#include <cuda_fp16.h>\n__global__ void k(volatile half* x) { x[N] "
                              "= hexp(x[D]); float f = x[T]; x[0] = max(f, 1.0f); }\n"
                              "static_assert(N + D == 3);",
                      .entry = "k"};
  for (char name = 'N'; name <= 'Z'; ++name) {
    source.options.push_back(std::string("-D") + name + "=2");
  }
  EXPECT_NO_THROW(warm(source));
}

TEST_P(WithEachCompiler, HasHipsOwnHeaderOnRequest) {
  const KernelSource source{.text =
                                "__global__ void k(__half* x) { x[threadIdx.x] = "
                                "__float2half(expf(__half2float(x[0]))); }",
                            .entry = "k",
                            .hip_header = true};
  if (GetParam().compiler.kind == jit::CompilerKind::clang &&
      std::string(GetParam().target) != "cpu") {
    EXPECT_TRUE(fails(WAVECAST_UNAVAILABLE, {"only hipRTC", "familiar.h"}, [&] { warm(source); }));
    return;
  }
  EXPECT_NO_THROW(warm(source));
  KernelSource both = source;
  both.text = "#include \"wavecast/familiar.h\"\n" + source.text;
  EXPECT_NO_THROW(warm(both));
}

INSTANTIATE_TEST_SUITE_P(OwnKernel, WithEachCompiler,
                         testing::Values(CompilerAndTarget{kHiprtc5, "gfx1030"},
                                         CompilerAndTarget{kHiprtc6, "gfx942"},
                                         CompilerAndTarget{kClang, "gfx1100"},
                                         CompilerAndTarget{kClang, "cpu"},
                                         CompilerAndTarget{kNvrtc, "sm_90"}),
                         testing::PrintToStringParamName());

class LaneByLane : public testing::TestWithParam<int> {
 protected:
  // Compiles a kernel whose body starts on line 3, and can use `out` and the thread index `t`.
  Function kernel(const std::string& body) {
    return context_.compile({.text = "#include \"wavecast/familiar.h\"\n"
                                     "__global__ void k(int* out) { const int t = threadIdx.x;\n" +
                                     body + "}",
                             .file_name = "k.cu",
                             .entry = "k"});
  }

  Context context_{{.warp_size = GetParam()}};
  std::vector<int> out_ = std::vector<int>(128);
};

TEST_P(LaneByLane, ADeadlockIsAnErrorThatNamesItsLines) {
  const std::vector<std::pair<const char*, std::vector<std::string>>> stuck{
      {"if (t < 70) __syncthreads();\nelse __syncthreads();",
       {"block (", "thread 0 and 69 more", "barrier at k.cu:3", "thread 70", "k.cu:4"}},
      {"if (t != 5) out[t] = __shfl_sync(~0ULL, t, 0);\n__syncthreads();",
       {"shuffle", "k.cu:3", "thread 5", "barrier at k.cu:4"}},
      {"if (t % 2) out[t] = wavecast::warp_sum(t);\nelse out[t] = wavecast::warp_max(t);",
       {"never complete", "k.cu:3", "k.cu:4"}},
      {"out[t] = __shfl_sync(0xFFFF, t, 0);", {"lane 16", "not in that mask"}},
  };
  for (const auto& each : stuck) {
    EXPECT_TRUE(fails(WAVECAST_DEVICE_ERROR, each.second,
                      [&] { kernel(each.first).launch({3, 128}, out_.data()); }));
  }
  kernel("__syncthreads(); out[t] = 1;").launch({1, 128}, out_.data());
  EXPECT_THAT(out_, Each(1));
}

TEST_P(LaneByLane, ThreadsThatReturnedAreNotWaitedFor) {
  kernel(
      "__shared__ int s[128]; if (t >= 50) return; s[t] = t; __syncthreads(); out[t] = s[49 - t] + "
      "__shfl_sync(~0ULL, t, 0);")
      .launch({1, 128}, out_.data());
  for (int t = 0; t < 128; ++t) {
    EXPECT_EQ(out_[t], t < 50 ? 49 - t + t / GetParam() * GetParam() : 0);
  }
}

TEST_P(LaneByLane, SubgroupsOfAWarpMayDiverge) {
  kernel(
      "int v = 1; for (int i = 0; i < t / 8 % 3; ++i) v = wavecast::warp_sum(v, 8);\n out[t] = v;")
      .launch({1, 128}, out_.data());
  for (int t = 0; t < 128; ++t) EXPECT_EQ(out_[t], 1 << (3 * (t / 8 % 3)));
}

TEST_P(LaneByLane, HipsShuffleNeedsOnlyTheActiveLanes) {
  kernel("int v = t; if (t < 4) v += __shfl_xor(v, 1);\n out[t] = __shfl(v, 2, 4);")
      .launch({1, 128}, out_.data());
  for (int t = 0; t < 128; ++t) EXPECT_EQ(out_[t], t < 4 ? 5 : t / 4 * 4 + 2);
}

TEST_P(LaneByLane, TheFirst32LanesCanSyncWithoutTheRest) {
  kernel(
      "__shared__ int s[32]; if (t < 32) { s[t] = t; __syncwarp(); out[t] = __shfl_xor_sync(~0U, "
      "s[31 - t], 1); "
      "__syncwarp(~0U); }\n__syncthreads();")
      .launch({1, 128}, out_.data());
  EXPECT_EQ(out_[1], 31);
}

TEST_P(LaneByLane, ADivergedWarpReconvergesOrReportsTheAmbiguity) {
  const std::string sum =
      "auto sum = [](int v) { for (int o = 16; o; o /= 2) v += __shfl_xor(v, o, 32); return v; "
      "};\nint v = 1;\n";
  kernel(sum + "if (t < 16) v = __shfl(v, 0, 16);\nout[t] = sum(v);").launch({1, 128}, out_.data());
  EXPECT_THAT(out_, Each(32));
  EXPECT_TRUE(fails(WAVECAST_DEVICE_ERROR, {"cannot tell", "k.cu:3", "k.cu:5"}, [&] {
    kernel(sum + "if (t < 16) v = __shfl(v, 0);\nout[t] = sum(v);").launch({1, 128}, out_.data());
  }));
}

TEST_P(LaneByLane, ASpinLockLetsItsHolderRun) {
  kernel(
      "while (atomicCAS(out, 0, 1) != 0) {} const int seen = out[1]; atomicAdd(out + 2, 1); out[1] "
      "= seen + 1; atomicExch(out, 0);")
      .launch({1, 128}, out_.data());
  EXPECT_EQ(out_[1], 128);
}

TEST_P(LaneByLane, BlocksAndCallersKeepTheirSharedMemoryApart) {
  const Function function = kernel(
      "__shared__ int fixed; extern __shared__ int dynamic[]; if (t == 9) fixed = blockIdx.x; "
      "dynamic[t] = out[0];"
      "__syncthreads(); if (t == 0) out[1 + blockIdx.x] = fixed + "
      "wavecast::dynamic_shared<int>()[1023];");
  std::vector<std::jthread> callers;
  callers.reserve(4);
  for (int caller = 0; caller < 4; ++caller) {
    callers.emplace_back([&function, caller] {
      std::vector<int> out(50, 1000 * caller);
      std::vector<int> expected = out;
      std::iota(expected.begin() + 1, expected.end(), 1000 * caller);
      function.launch({49, 1024, 4096}, out.data());
      EXPECT_EQ(out, expected);
    });
  }
}

INSTANTIATE_TEST_SUITE_P(OwnKernel, LaneByLane, testing::Values(32, 64),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace wavecast::test
