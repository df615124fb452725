#include "tools/verify/rows/arranged_call.h"

#include <fmt/format.h>

#include <list>
#include <random>

#include "runtime/ops/rows/plan.h"
#include "tools/verify/check.h"
#include "tools/verify/codes.h"
#include "tools/verify/device_buffer.h"

namespace wavecast::verify::rows {
namespace {

using runtime::Port;

constexpr int64_t kMargin = 64;
constexpr char kGuard = '\xA5';

struct Memory {
  std::string before;
  DeviceBuffer buffer;
  std::string after;

  Memory(runtime::Device& device, size_t size)
      : before(size + 2 * kMargin, kGuard), buffer(device, before), after(before) {}
};

// A tensor in some memory.
struct Placed {
  const Port* port;
  Shape shape;
  Shape strides;
  int64_t offset = 0;
  int64_t byte_offset = kMargin;
  Memory* memory = nullptr;

  Placed(const Port& port, Shape own, Layout layout)
      : port(&port), shape(std::move(own)), strides(shape.size()) {
    int64_t stride = 1;
    for (size_t step = 0; step < shape.size(); ++step) {
      const size_t axis = layout == Layout::transposed ? step : shape.size() - 1 - step;
      strides[axis] = layout == Layout::reversed ? -stride : stride;
      stride *= shape[axis];
      if (layout == Layout::sliced) stride = (stride + 31) / 32 * 32 + 32;
      if (layout == Layout::odd_rows) stride += port.bits < 8 ? 4 - stride % 4 : 1;
    }
    offset = layout == Layout::reversed ? stride : layout == Layout::offset ? 1 : 0;
    byte_offset += layout == Layout::misaligned ? 1 : 0;
    bytes_ = bytes_for(stride + 1, port.bits) + 1;
  }

  [[nodiscard]] size_t bytes() const { return bytes_; }

  // In elements from the tensor's data.
  [[nodiscard]] uint64_t place(size_t index) const {
    int64_t at = offset;
    for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
      at += static_cast<int64_t>(index % shape[axis]) * strides[axis];
    }
    return at;
  }

  [[nodiscard]] wavecast_tensor describe(wavecast_device device) const {
    const bool unpacked = port->bits != runtime::format_of(port->dtype).bits;
    return {.data = memory->buffer.data() + byte_offset,
            .device = device,
            .format = runtime::to_c(port->dtype),
            .ndim = static_cast<int32_t>(shape.size()),
            .shape = shape.data(),
            .strides = strides.data(),
            .offset = offset,
            .flags = unpacked ? uint64_t{WAVECAST_TENSOR_UNPACKED} : 0};
  }

 private:
  size_t bytes_;
};

class Call {
 public:
  Call(runtime::Kernel& kernel, const Problem& problem, const Arrangement& arrangement)
      : kernel_(kernel), arrangement_(arrangement), random_(arrangement.seed) {
    const runtime::Signature& ports = kernel.signature();
    placed_.reserve(ports.inputs.size() + ports.outputs.size());
    for (const Port& port : ports.inputs) add_input(port, problem.inputs.at(port.name));
    inputs_ = tensors_;
    for (size_t i = 0; i < ports.outputs.size(); ++i) {
      const runtime::Shape shape = kernel.output_shape(inputs_.data(), inputs_.size(), i);
      add_output(ports.outputs[i], {shape.span().begin(), shape.span().end()});
    }
    for (const auto& [name, value] : problem.reals) scalars_.push_back(scalar(name.c_str(), value));
  }

  Outcome run() {
    const size_t bytes =
        arrangement_.workspace ? kernel_.workspace_size(inputs_.data(), inputs_.size()) : 0;
    Memory& workspace = memories_.emplace_back(kernel_.device(), bytes);
    const auto launch = [&](void* stream) {
      kernel_.launch({.inputs = inputs_.data(),
                      .input_count = inputs_.size(),
                      .outputs = &tensors_[inputs_.size()],
                      .output_count = tensors_.size() - inputs_.size(),
                      .scalars = scalars_.data(),
                      .scalar_count = scalars_.size(),
                      .stream = stream,
                      .workspace = workspace.buffer.data() + kMargin,
                      .workspace_size = bytes});
    };
    const auto fill_and = [&](const std::function<void()>& start) {
      for (Memory& memory : memories_) memory.buffer.upload(memory.before);
      start();
      for (Memory& memory : memories_) memory.buffer.download(memory.after);
    };
    if (arrangement_.in_graph) {
      kernel_.device().with_graph(launch, fill_and);
    } else {
      fill_and([&] { launch(nullptr); });
    }
    workspace.after.replace(kMargin, bytes, bytes, kGuard);
    Outcome outcome;
    for (const Placed& tensor : std::span(placed_).subspan(inputs_.size())) {
      outcome.outputs[tensor.port->name] = take(tensor);
    }
    for (const Memory& memory : memories_) outcome.guards_held &= memory.after == memory.before;
    return outcome;
  }

 private:
  Layout layout_for(const Port& port, bool is_output) {
    const Layout layout = arrangement_.layout == Layout::mixed
                              ? static_cast<Layout>(random_() % (kLayoutCount - 1))
                              : arrangement_.layout;
    const auto& recipe = runtime::rows::plan_of(kernel_.signature()).quantization;
    const bool is_scale = recipe && port.name == "scale";
    const bool needs_words = port.name == "global_scale" || (is_scale && recipe->is_measured());
    const bool keeps_rows =
        layout == Layout::sliced || layout == Layout::odd_rows || layout == Layout::misaligned;
    const bool suits = !(is_scale && recipe->is_tiled()) &&
                       (!needs_words || layout != Layout::misaligned) &&
                       (!is_output || port.bits >= 8 || keeps_rows);
    return suits ? layout : Layout::contiguous;
  }

  void add(const Placed& tensor) {
    Placed& own = placed_.emplace_back(tensor);
    if (own.memory == nullptr) own.memory = &memories_.emplace_back(kernel_.device(), own.bytes());
    tensors_.push_back(own.describe(kernel_.device().id()));
  }

  void add_input(const Port& port, const Array& array) {
    add({port, array.shape, layout_for(port, false)});
    const Placed& tensor = placed_.back();
    std::string bytes = tensor.memory->before.substr(tensor.byte_offset);
    for (size_t i = 0; i < array.codes.size(); ++i) {
      write_code(bytes, port.bits, tensor.place(i), array.codes[i]);
    }
    tensor.memory->before.replace(tensor.byte_offset, bytes.size(), bytes);
  }

  void add_output(const Port& port, const Shape& shape) {
    using runtime::Results;
    const Results results = runtime::rows::plan_of(kernel_.signature()).rows.results;
    const bool may_share = arrangement_.in_place && port.bits >= 8 &&
                           (results == Results::each || results == Results::of_halves);
    for (Placed input : std::span(placed_).first(inputs_.size())) {
      if (may_share && input.port->name == port.name && input.port->bits == port.bits) {
        input.port = &port;
        input.shape = shape;
        add(input);
        return;
      }
    }
    add({port, shape, layout_for(port, true)});
  }

  // Reads an output, and puts back what was there.
  static Output take(const Placed& tensor) {
    const int bits = tensor.port->bits;
    const std::string_view before =
        std::string_view(tensor.memory->before).substr(tensor.byte_offset);
    std::string after = tensor.memory->after.substr(tensor.byte_offset);
    Output output{{tensor.port->dtype, tensor.shape}};
    const size_t count = count_of(tensor.shape);
    for (size_t i = 0; i < count; ++i) {
      const uint64_t at = tensor.place(i);
      output.codes.push_back(read_code(after, bits, at));
      output.is_unchanged.push_back(output.codes.back() == read_code(before, bits, at));
      write_code(after, bits, at, read_code(before, bits, at));
      if (bits >= 8 || (i + 1 < count && tensor.place(i + 1) == at + 1)) continue;
      // The rest of a last byte becomes zero.
      for (uint64_t bit = (at + 1) * bits; bit % 8 != 0; ++bit) {
        if (read_code(after, 1, bit) == 0) write_code(after, 1, bit, read_code(before, 1, bit));
      }
    }
    tensor.memory->after.replace(tensor.byte_offset, after.size(), after);
    return output;
  }

  runtime::Kernel& kernel_;
  Arrangement arrangement_;
  std::mt19937_64 random_;
  std::list<Memory> memories_;
  std::vector<Placed> placed_;  // the inputs, and then the outputs
  std::vector<wavecast_tensor> tensors_;
  std::vector<wavecast_tensor> inputs_;
  std::vector<wavecast_scalar> scalars_{counter("seed", kSeed), counter("offset", kOffset)};
};

}  // namespace

std::string Arrangement::text() const {
  constexpr std::array kNames = {"contiguous", "sliced",   "x[1:]",      "odd row strides",
                                 "transposed", "reversed", "misaligned", "mixed layouts"};
  return fmt::format("{}{}{}{}", kNames.at(static_cast<size_t>(layout)),
                     in_place ? ", in place" : "", workspace ? ", with a workspace" : "",
                     in_graph ? ", in a graph" : "");
}

Outcome run(runtime::Kernel& kernel, const Problem& problem, const Arrangement& arrangement) {
  return Call(kernel, problem, arrangement).run();
}

}  // namespace wavecast::verify::rows
