#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "jit/builder.h"
#include "wavecast/launch.h"
#include "wavecast/wavecast.h"

namespace wavecast::runtime {

struct Launch {
  const void* args;  // the kernel's argument struct
  uint64_t items;    // see wavecast::Range
  uint64_t elements_per_item;
  void* stream;
  u32 threads = 1;         // in GPU form, those of an item
  u32 block = kBlockSize;  // and those of a block: a multiple of that
};

// A launch of a user's kernel. No size is zero.
struct GridLaunch {
  Dim3 grid;
  Dim3 block;
  uint32_t shared_bytes;
  void* const* arguments;  // points to each
  void* stream;
};

// An op's launch in GPU form.
template <class Use>
void for_each_grid(const Launch& launch, Use use) {
  // HIP counts a grid's threads in 32 bits.
  const uint64_t most = (uint64_t{1} << 31) / launch.threads;
  for (uint64_t first = 0; first < launch.items; first += most) {
    Range range{.first = first, .end = std::min(first + most, launch.items)};
    const auto blocks = static_cast<u32>(
        ((range.end - range.first) * launch.threads + launch.block - 1) / launch.block);
    const std::array<void*, 2> arguments{const_cast<void*>(launch.args), &range};
    use(GridLaunch{.grid = {blocks, 1, 1},
                   .block = {launch.block, 1, 1},
                   .arguments = arguments.data(),
                   .stream = launch.stream});
  }
}

// The target that users' kernels are compiled for: on the CPU they always run lane by lane.
inline jit::Destination in_gpu_form(jit::Destination destination) {
  if (!destination.target.is_gpu_form()) destination.target.warp_size = 32;
  return destination;
}

// "cpu", "hip:0" or "cuda:0"
std::string device_name(wavecast_device device);

inline bool same_device(wavecast_device a, wavecast_device b) {
  return a.type == b.type && a.index == b.index;
}

// Of a copy. Up is from the host.
enum class Direction : uint8_t { up, down, within };

// A place to run kernels. Thread-safe. What it loads stays loaded while it lives.
class Device {
 public:
  Device(wavecast_device id, std::string model, jit::Destination destination)
      : id_(id), model_(std::move(model)), destination_(std::move(destination)) {}
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] wavecast_device id() const { return id_; }
  [[nodiscard]] const std::string& model() const { return model_; }
  [[nodiscard]] const jit::Destination& destination() const { return destination_; }
  [[nodiscard]] const jit::Target& target() const { return destination_.target; }

  // Returns the function to launch.
  virtual void* load(std::string binary, const std::string& entry) = 0;
  virtual void launch(void* function, const Launch& launch) = 0;

  // For a user's kernel: lets it have all the dynamic shared memory that its own leaves.
  virtual void allow_dynamic_shared(void* /*function*/) {}
  virtual void launch_grid(void* function, const GridLaunch& launch) = 0;

  // The rest is for the tools, and for callers that have no memory and streams of their own.
  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  virtual void* create_stream() { return nullptr; }
  virtual void destroy_stream(void* /*stream*/) noexcept {}
  virtual void synchronize(void* /*stream*/) {}
  virtual void copy(Direction direction, void* to, const void* from, size_t bytes,
                    void* stream) = 0;

  // Captures what `record` launches on the stream that it is given. Then calls `use`, which can
  // replay that and wait for it any number of times. The CPU has no graphs, and calls `record`
  // anew.
  using Record = std::function<void(void* stream)>;
  using Use = std::function<void(const std::function<void()>& replay)>;
  virtual void with_graph(const Record& record, const Use& use) = 0;

 private:
  wavecast_device id_;
  std::string model_;
  jit::Destination destination_;
};

}  // namespace wavecast::runtime
