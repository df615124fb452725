// Row ops on one thread, each timed in turn with a copy that moves as many bytes.
#include <cstring>
#include <list>

#include "tools/bench/timing.h"
#include "tools/verify/device_buffer.h"
#include "tools/verify/rows/quantization_reference.h"

namespace wavecast::bench {
namespace {

using Sizes = std::vector<int64_t>;

class Tensors {
 public:
  void add(const runtime::Port& port, Sizes sizes) {
    const auto count = static_cast<int64_t>(verify::rows::count_of(sizes));
    const std::string values = normal_values(port.dtype, port.bits, count);
    const Sizes& shape = shapes_.emplace_back(std::move(sizes));
    all.push_back({.data = memory_.emplace_back(context().devices().get(kCpu), values).data(),
                   .device = kCpu,
                   .format = runtime::to_c(port.dtype),
                   .ndim = static_cast<int32_t>(shape.size()),
                   .shape = shape.data()});
    bytes += values.size();
  }

  std::vector<wavecast_tensor> all;
  size_t bytes = 0;

 private:
  std::list<Sizes> shapes_;
  std::list<verify::DeviceBuffer> memory_;
};

void rows_beside_copy(benchmark::State& state, const std::string& words) {
  const runtime::Spec spec =
      runtime::parse_spec(runtime::split_words(words), context().devices().get(kCpu).target());
  runtime::Kernel& kernel = context().kernel(spec, kCpu);
  const runtime::Signature& ports = kernel.signature();
  const Sizes shape{state.range(0), state.range(1)};
  Tensors tensors;
  for (const runtime::Port& port : ports.inputs) {
    const bool is_gated = spec.op().name.ends_with("_mul");
    tensors.add(port, port.name == "weight" || port.name == "bias" ? Sizes{shape[1]}
                      : port.name == "scale" ? verify::rows::scale_shape(spec, shape)
                                             : Sizes{shape[0], shape[1] * (is_gated ? 2 : 1)});
  }
  for (size_t i = 0; i < ports.outputs.size(); ++i) {
    const runtime::Shape own = kernel.output_shape(tensors.all.data(), ports.inputs.size(), i);
    tensors.add(ports.outputs[i], {own.span().begin(), own.span().end()});
  }
  const std::string from(tensors.bytes / 2, 'x');
  std::string to = from;
  time_in_turn(
      state, shape[0] * shape[1], "memcpy",
      [&] {
        kernel.launch({.inputs = tensors.all.data(),
                       .input_count = ports.inputs.size(),
                       .outputs = &tensors.all[ports.inputs.size()],
                       .output_count = ports.outputs.size()});
      },
      [&] { std::memcpy(to.data(), from.data(), from.size()); });
}

}  // namespace

void add_row_ops() {
  for (const char* words :
       {"quantize from=bf16 scheme=token", "quantize from=bf16 scheme=group",
        "quantize from=bf16 scheme=tensor", "quantize from=bf16 scheme=mx to=e2m1",
        "quantize from=bf16 scheme=nvfp4", "dequantize from=e2m1 scheme=mx to=bf16",
        "rmsnorm from=bf16", "rmsnorm from=bf16 residual=true scheme=token", "layernorm from=f32",
        "softmax from=f32", "silu_mul from=bf16", "gelu_mul from=bf16", "reduce from=f32 fn=sum",
        "reduce from=f32 fn=sum axis=0"}) {
    benchmark::RegisterBenchmark(words, rows_beside_copy, words)
        ->Args({1, 7168})
        ->Args({65536, 46})
        ->Args({2048, 7168})
        ->Args({16, 262144})
        ->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace wavecast::bench
