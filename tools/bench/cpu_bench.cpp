// CPU kernels on one thread, each timed in turn with a peer on the same data. For f32 to e4m3fn the
// peer is a plain branch-free loop from the same Clang; for other casts, a copy of the wider
// tensor; for math, a loop over the C library's f32 function, which is not correctly rounded.
#include <benchmark/benchmark.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <numbers>
#include <string>
#include <vector>

#include "runtime/context.h"
#include "runtime/ops/cast.h"
#include "runtime/spec.h"
#include "tools/bench/timing.h"
#include "tools/verify/codes.h"
#include "tools/verify/device_cast.h"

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

PlainLoop load_plain_loop(runtime::Device& cpu) {
  const jit::Program program{.label = "the plain loop", .entry = "plain_loop", .body = kPlainLoop};
  return reinterpret_cast<PlainLoop>(
      cpu.load(context().builder().build(program, cpu.destination()).bytes, program.entry));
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
  const PlainLoop loop = words == "from=f32 to=e4m3fn" ? load_plain_loop(cpu) : nullptr;
  time_in_turn(
      state, count, loop != nullptr ? "plain loop" : "memcpy",
      [&] { verify::launch_cast(kernel, input, output, call); },
      [&] {
        if (loop != nullptr) {
          loop(input.data(), output.data(), count);
        } else {
          std::memcpy(output.data(), input.data(), widest);
        }
      });
}

template <auto Function>
void math_beside_peer(benchmark::State& state, const std::string& words, Dtype dtype) {
  runtime::Kernel& kernel = context().kernel(
      runtime::parse_spec(runtime::split_words(words), context().devices().get(kCpu).target()),
      kCpu);
  const int64_t count = state.range(0);
  std::string input = normal_values(dtype, runtime::format_of(dtype).bits, count);
  std::string output = input;
  const Tensor in(input.data(), runtime::to_c(dtype), {count});
  const Tensor out(output.data(), runtime::to_c(dtype), {count});
  const wavecast_tensor x = in;
  const wavecast_tensor y = out;
  time_in_turn(
      state, count, "C library",
      [&] { kernel.launch({.inputs = &x, .input_count = 1, .outputs = &y, .output_count = 1}); },
      [&] {
        for (int64_t i = 0; dtype == Dtype::f32 && i < count; ++i) {
          static_cast<float*>(y.data)[i] = Function(static_cast<const float*>(x.data)[i]);
        }
        for (int64_t i = 0; dtype == Dtype::bf16 && i < count; ++i) {
          const uint32_t code = static_cast<const uint16_t*>(x.data)[i];
          const auto bits = std::bit_cast<uint32_t>(Function(std::bit_cast<float>(code << 16)));
          static_cast<uint16_t*>(y.data)[i] = (bits + 0x7FFF + ((bits >> 16) & 1)) >> 16;
        }
      });
}

template <auto Function>
void add_math(const std::string& spec) {
  for (const Dtype dtype : {Dtype::bf16, Dtype::f32}) {
    const std::string words = spec + " from=" + std::string(runtime::name_of(dtype));
    benchmark::RegisterBenchmark(words.c_str(), math_beside_peer<Function>, words, dtype)
        ->Arg(1 << 16)
        ->Unit(benchmark::kMicrosecond);
  }
}

void add_all_math() {
  add_math<[](float x) { return std::exp(x); }>("math fn=exp");
  add_math<[](float x) { return std::log(std::fabs(x)); }>("map expr=log(abs(x))");
  add_math<[](float x) { return std::sin(x); }>("math fn=sin");
  add_math<[](float x) { return std::tanh(x); }>("math fn=tanh");
  add_math<[](float x) { return std::erf(x); }>("math fn=erf");
  add_math<[](float x) { return x / (1 + std::exp(-x)); }>("math fn=silu");
  add_math<[](float x) { return x / 2 * (1 + std::erf(x / std::numbers::sqrt2_v<float>)); }>(
      "math fn=gelu");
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
  wavecast::bench::add_all_math();
  wavecast::bench::add_row_ops();
  wavecast::bench::add_cache();
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
