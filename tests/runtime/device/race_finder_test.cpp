// The option --find-races, on kernels whose races, or lack of them, are known by construction.
#include <gmock/gmock.h>

#include "tests/support/support.h"
#include "tools/verify/library/checks.h"

namespace wavecast::test {
namespace {

class Races : public testing::Test {
 protected:
  // Runs 256 threads of a kernel whose body starts on line 4.
  void run(const std::string& body, std::vector<std::string> options = {"--find-races"}) {
    const std::string text =
        "#include <cuda_fp16.h>\n"
        "__shared__ int s[256]; extern __shared__ float dynamic[];\n"
        "__global__ void k(int* out) { const int t = threadIdx.x;\n" +
        body + "}";
    context_
        .compile({.text = text, .file_name = "k.cu", .entry = "k", .options = std::move(options)})
        .launch({.blocks = 3, .threads = 256, .shared_bytes = 1024}, out_.data());
  }

  testing::AssertionResult finds(const std::string& body, const std::vector<std::string>& words) {
    return fails(WAVECAST_DEVICE_ERROR, words, [&] { run(body); });
  }

  Context context_{{.warp_size = 32, .cpu_threads = 1}};
  std::vector<int> out_ = std::vector<int>(256);
};

TEST_F(Races, EightWarpsThatWriteOneFloatAreFound) {
  const std::string body = "__shared__ float scale;\nscale = t / 32;\nout[t] = scale;";
  EXPECT_TRUE(
      finds(body, {"a race on shared memory in block (0, 0, 0): thread 0 writes it at k.cu:5, "
                   "and thread 32 writes it at k.cu:5, with no barrier between"}));
  EXPECT_NO_THROW(run(body, {}));
  EXPECT_TRUE(
      fails(WAVECAST_DEVICE_ERROR, {"k.cu:5"}, [&] { run(body, {"--find-races", "-O0"}); }));
}

TEST_F(Races, AMissingBarrierIsFoundWhicheverThreadRunsFirst) {
  EXPECT_TRUE(finds("if (t == 0) s[0] = 1;\nif (t == 99) out[0] = s[0];",
                    {"thread 0 writes it at k.cu:4", "thread 99 reads it at k.cu:5"}));
  EXPECT_TRUE(finds("if (t == 99) dynamic[7] = 1;\nif (t == 0) out[0] = dynamic[7];",
                    {"thread 0 reads it at k.cu:5", "thread 99 writes it at k.cu:4"}));
  EXPECT_TRUE(
      finds("s[t] = t; __syncthreads();\nout[t] = s[255 - t];\ns[t] = -1;", {"k.cu:5", "k.cu:6"}));
}

TEST_F(Races, LanesAreOrderedOnlyByTheWarpOperationsThatBothJoin) {
  EXPECT_TRUE(finds("s[t] = t;\nout[t] = s[t ^ 1];", {"k.cu:4", "k.cu:5", "no __syncwarp"}));
  EXPECT_TRUE(finds("s[t] = t; __syncwarp(0xFFFF << (t & 16));\nout[t] = s[t ^ 16];", {"k.cu:5"}));
  EXPECT_TRUE(finds("s[t] = t; __syncwarp();\nout[t] = s[t ^ 32];", {"no barrier"}));
  EXPECT_TRUE(finds("s[t / 32] = t;", {"thread 0 writes", "thread 1 writes"}));
}

TEST_F(Races, AtomicsCopiesAndTheLibraryAreSeenAtTheUsersLine) {
  EXPECT_TRUE(finds("if (t == 0) s[0] = 0;\natomicAdd(s, 1);",
                    {"writes it at k.cu:4", "updates it at k.cu:5"}));
  EXPECT_TRUE(
      finds("if (t == 0) ((uint4*)s)[0] = uint4{};\nif (t == 40) out[0] = ((half*)s)[7] > half(0);",
            {"writes it at k.cu:4", "reads it at k.cu:5"}));
}

TEST_F(Races, OrderedAndHarmlessAccessesPass) {
  run(R"(s[t] = t; __syncwarp();
         const int neighbour = s[t ^ 1]; __syncthreads();
         s[t / 32] = t / 32; const int warp = s[t / 32]; __syncthreads();
         ((char*)s)[64 + t] = t; atomicAdd(s, 1); atomicAdd((half*)dynamic, half(1)); __syncthreads();
         out[t] = wavecast::block_sum(s[0] + warp) + neighbour + __syncthreads_count(t < 5);)");
  EXPECT_EQ(out_[6], 256 * 256 + 32 * 28 + 7 + 5);
}

TEST_F(Races, ConstructorsAndAtomicsOnAdjacentHalvesAreNoRace) {
  run(R"(struct Cell { half sum; __device__ Cell() {} };
         __shared__ Cell cells[256];
         cells[t].sum = t; atomicAdd(&cells[t].sum, half(2)); out[t] = cells[t].sum;)");
  EXPECT_EQ(out_[7], 9);
}

TEST(FindRacesVariable, ChecksEveryKernelAndTheLibraryHasNoRace) {
  setenv("WAVECAST_FIND_RACES", "1", 1);
  const Context context({.warp_size = 64});
  unsetenv("WAVECAST_FIND_RACES");
  EXPECT_EQ(verify::stand_in_checks().front().run({context, kCpu}).wrong, 0);
  const Function racy = context.compile(
      {.text = "WAVECAST_GLOBAL void k() { static WAVECAST_SHARED int n; ++n; }", .entry = "k"},
      kCpu);
  EXPECT_TRUE(fails(WAVECAST_DEVICE_ERROR, {"a race"}, [&] { racy.launch({.threads = 2}); }));
}

}  // namespace
}  // namespace wavecast::test
