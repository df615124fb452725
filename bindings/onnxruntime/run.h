#pragma once

#include <span>

#include "device.h"
#include "part.h"

namespace wavecast::ort {

// A view of the device's memory.
struct Array {
  const void* data;
  wavecast_format format;
  Shape shape;

  // Of axes `first` up to `end`.
  [[nodiscard]] int64_t count(size_t first = 0, size_t end = SIZE_MAX) const;
  // Counts a negative one from the back.
  [[nodiscard]] size_t axis(int64_t given) const;
  [[nodiscard]] Array as(Shape other) const { return {data, format, std::move(other)}; }
  // With three axes, of which the middle one is those from `first` up to `end`.
  [[nodiscard]] Array around(size_t first, size_t end) const {
    return as({count(0, first), count(first, end), count(end)});
  }
};

// A part's kernels, and its values' places among those of the node that stands for it.
struct Binding {
  std::vector<Kernel> kernels;
  std::map<std::string, size_t> inputs;
  std::map<std::string, size_t> outputs;
};

// One execution of a part.
class Run {
 public:
  Run(Device& device, const Binding& binding, OrtKernelContext* context);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  Array input(const Value& value);
  // Up to the first that is left out.
  std::vector<Array> inputs_of(const Node& node);
  [[nodiscard]] bool wants(const Value& output) const {
    return binding_.outputs.contains(output.name);
  }
  // A temporary one, if nobody wants it.
  Array output(const Value& value, const Shape& shape);
  Array temporary(wavecast_format format, const Shape& shape);
  // Brings an input of i64 to the host.
  std::vector<int64_t> integers(const Value& value);

  [[nodiscard]] Shape shape_of(size_t kernel, const std::vector<Array>& inputs) const;
  void launch(size_t kernel, const std::vector<Array>& inputs, const Array& output,
              std::span<const wavecast_scalar> scalars = {});
  // Into a new temporary.
  Array apply(size_t kernel, const std::vector<Array>& inputs,
              std::span<const wavecast_scalar> scalars = {});

  // Lends the session's threads to the kernels that this thread launches.
  static void parallel_for(void* user_data, size_t count, wavecast_task task, void* task_data);

 private:
  [[nodiscard]] wavecast_tensor tensor_of(const Array& array) const;
  [[nodiscard]] std::vector<wavecast_tensor> tensors_of(const std::vector<Array>& arrays) const;

  Device& device_;
  const Binding& binding_;
  Ort::KernelContext context_;
  void* stream_;
  std::vector<void*> temporaries_;
};

}  // namespace wavecast::ort
