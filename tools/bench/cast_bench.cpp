// CPU casts on one thread, each timed in turn with a peer on the same data. For f32 to e4m3fn the
// peer is a plain branch-free loop from the same Clang; for the others, a copy of the wider tensor.
#include <benchmark/benchmark.h>

#include <chrono>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "runtime/context.h"
#include "runtime/ops/cast.h"
#include "runtime/spec.h"
#include "tools/verify/codes.h"
#include "tools/verify/device_cast.h"
#include "tools/verify/reference.h"

namespace wavecast::bench {
namespace {

namespace cast = runtime::cast;

constexpr const char* kPlainLoop = R"(
extern "C" void plain_loop(const unsigned* __restrict x, unsigned char* __restrict y, long n) {
  for (long i = 0; i < n; ++i) {
    const unsigned a = x[i] & 0x7FFFFFFF;
    const unsigned normal = (a - (120 << 23) + 0x7FFFF + ((a >> 20) & 1)) >> 20;
    const unsigned small = __builtin_bit_cast(unsigned, __builtin_bit_cast(float, a) + 16384.0f);
    unsigned code = a < (121 << 23) ? small & 0xFF : normal;
    code = code < 0x7E ? code : 0x7E;
    code = a > 0x7F800000 ? 0x7F : code;
    y[i] = code | ((x[i] >> 24) & 0x80);
  }
})";
using PlainLoop = void (*)(const void*, void*, int64_t);

runtime::Context& context() {
  static runtime::Context instance({.cpu_threads = 1});
  return instance;
}

PlainLoop load_plain_loop(runtime::Device& cpu) {
  const jit::Program program{.label = "the plain loop", .entry = "plain_loop", .body = kPlainLoop};
  return reinterpret_cast<PlainLoop>(
      cpu.load(context().builder().build(program, cpu.destination()).bytes, program.entry));
}

std::string normal_values(Dtype dtype, int bits, int64_t count) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  std::normal_distribution<float> normal(0, 2);
  std::vector<uint64_t> codes(4096);
  for (uint64_t& code : codes) {
    code = verify::round_to(dtype, normal(random), Round::nearest_even, true);
  }
  std::string bytes(verify::bytes_for(count, bits), '\0');
  for (int64_t i = 0; i < count; ++i) {
    verify::write_code(bytes, bits, i, codes[random() % codes.size()]);
  }
  return bytes;
}

template <class Work>
double seconds(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  benchmark::ClobberMemory();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void cast_beside_peer(benchmark::State& state, const std::string& words) {
  runtime::Device& cpu = context().devices().get(kCpu);
  const runtime::Spec spec =
      runtime::parse_spec(runtime::split_words("cast " + words), cpu.target());
  runtime::Kernel& kernel = context().kernel(spec, kCpu);
  const int64_t count = state.range(0);
  const uint64_t widest =
      verify::bytes_for(count, std::max(cast::input_bits(spec), cast::output_bits(spec)));
  std::string values = normal_values(spec.get<Dtype>(cast::kFrom), cast::input_bits(spec), count);
  values.resize(widest);
  const verify::DeviceBuffer input(cpu, values);
  const verify::DeviceBuffer output(cpu, values);
  const verify::CastCall call{.shape = {count}};
  verify::launch_cast(kernel, input, output, call);
  const PlainLoop loop = words == "from=f32 to=e4m3fn" ? load_plain_loop(cpu) : nullptr;

  double ours = 0;
  double peers = 0;
  while (state.KeepRunning()) {
    ours += seconds([&] { verify::launch_cast(kernel, input, output, call); });
    peers += seconds([&] {
      if (loop != nullptr) {
        loop(input.data(), output.data(), count);
      } else {
        std::memcpy(output.data(), input.data(), widest);
      }
    });
  }
  const double billions = static_cast<double>(count * state.iterations()) / 1e9;
  state.counters["G/s"] = billions / ours;
  state.counters["peer G/s"] = billions / peers;
  state.counters["ratio"] = peers / ours;
  state.SetLabel(loop != nullptr ? "plain loop" : "memcpy");
}

}  // namespace
}  // namespace wavecast::bench

int main(int argc, char** argv) {
  for (const char* words :
       {"from=f32 to=e4m3fn", "from=f32 to=e4m3fn round=up", "from=f32 to=e4m3fn round=stochastic",
        "from=bf16 to=e4m3fn", "from=f32 to=f16", "from=f32 to=bf16", "from=f32 to=e2m3",
        "from=f32 to=e2m1", "from=f32 to=i8", "from=f16 to=f32", "from=e4m3fn to=f32",
        "from=e4m3fn to=bf16", "from=e2m3 to=f32", "from=e2m1 to=bf16"}) {
    benchmark::RegisterBenchmark(words, wavecast::bench::cast_beside_peer, words)
        ->Arg(1 << 16)
        ->Arg(1 << 25)
        ->Unit(benchmark::kMicrosecond);
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
