// What a warm launch costs before it reaches the driver.
#include <benchmark/benchmark.h>

#include "runtime/context.h"

namespace wavecast::bench {
namespace {

constexpr wavecast_device kGpu{WAVECAST_DEVICE_HIP, 0};

// A gfx942 whose driver does nothing.
class NullDevice final : public runtime::Device {
 public:
  NullDevice() : Device(kGpu, "", {.target = jit::Target::parse("gfx942"), .is_device = true}) {}

  void* load(std::string /*binary*/, const std::string& /*entry*/) override { return this; }
  void launch(void* function, const runtime::Launch& launch) override {
    for_each_grid(launch, [&](const runtime::GridLaunch& grid) { launch_grid(function, grid); });
  }
  void launch_grid(void* /*function*/, const runtime::GridLaunch& launch) override {
    benchmark::DoNotOptimize(launch);
  }

  void* allocate(size_t /*bytes*/) override { return nullptr; }
  void release(void* /*memory*/) noexcept override {}
  void copy(runtime::CopyDirection /*direction*/, void* /*to*/, const void* /*from*/,
            size_t /*bytes*/, void* /*stream*/) override {}
  void with_graph(const RecordGraph& /*record*/, const UseGraph& /*use*/) override {}
};

void launch(benchmark::State& state, const char* words) {
  runtime::Context context({});
  NullDevice device;
  runtime::Background background(1);
  runtime::Kernel kernel(runtime::parse_spec(runtime::split_words(words), device.target()), device,
                         context.builder(), background, context.settings().allocator);
  std::vector<char> memory(4 << 20);
  std::vector<Tensor> views;
  for (const auto& signature : {kernel.signature().inputs, kernel.signature().outputs}) {
    for (const runtime::TensorParameter& parameter : signature) {
      std::vector<int64_t> shape{16, parameter.name == "scale" ? 1 : 4096};
      if (parameter.name == "weight") shape = {4096};
      views.emplace_back(&memory[views.size() << 20], runtime::to_c(parameter.dtype), shape, kGpu);
    }
  }
  const std::vector<wavecast_tensor> tensors(views.begin(), views.end());
  const size_t inputs = kernel.signature().inputs.size();
  const wavecast_launch_args args{.struct_size = sizeof(args),
                                  .inputs = tensors.data(),
                                  .input_count = inputs,
                                  .outputs = &tensors[inputs],
                                  .output_count = tensors.size() - inputs};
  kernel.launch(args);
  while (state.KeepRunning()) {
    throw_if_failed(wavecast_launch(reinterpret_cast<wavecast_kernel*>(&kernel), &args));
  }
}

// NOLINTBEGIN(bugprone-throwing-static-initialization)
BENCHMARK_CAPTURE(launch, cast, "cast from=bf16 to=fp8");
BENCHMARK_CAPTURE(launch, fused rmsnorm, "rmsnorm from=bf16 scheme=token to=fp8");
// NOLINTEND(bugprone-throwing-static-initialization)

}  // namespace
}  // namespace wavecast::bench
