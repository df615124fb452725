#include "runtime/device/gpu_device.h"

#include <array>
#include <list>
#include <mutex>

namespace wavecast::runtime {
namespace {

template <class Undo>
class ScopeExit {
 public:
  explicit ScopeExit(Undo undo) : undo_(undo) {}
  ScopeExit(const ScopeExit&) = delete;
  ScopeExit& operator=(const ScopeExit&) = delete;
  ~ScopeExit() { undo_(); }

 private:
  Undo undo_;
};

// While any thread captures a graph, a call such as an allocation invalidates the capture, unless
// the calling thread is in relaxed capture mode. Sets that mode until the result is destroyed.
[[nodiscard]] auto relax_capture(const GpuDriver& driver) {
  int mode = kCaptureRelaxed;
  driver.call(driver.calls().exchange_capture_mode, &mode);
  return ScopeExit(
      [&driver, mode]() mutable { driver.calls().exchange_capture_mode.function(&mode); });
}

std::string model_of(const GpuDriver& driver, int index) {
  int device = 0;
  std::array<char, 256> name{};
  driver.call(driver.calls().device_get, &device, index);
  driver.call(driver.calls().device_name, name.data(), name.size() - 1, device);
  return name.data();
}

class GpuDevice final : public Device {
  // Makes this device the thread's current one, until the result is destroyed.
  [[nodiscard]] auto enter() {
    // The driver's context is retained at first use, so that listing devices creates none.
    std::call_once(retained_, [&] {
      const auto relaxed = relax_capture(driver_);
      handle_ = driver_.retain(id().index);
      in_use_ = true;
    });
    const GpuDriver::Current before = driver_.current();
    if (before != handle_) {
      if (const int result = driver_.make_current(handle_); result != 0) {
        driver_.report("switching device", result);
      }
    }
    return ScopeExit([this, before] {
      if (before != handle_) static_cast<void>(driver_.make_current(before));
    });
  }

  // Ignores errors: the driver may be shutting down with the process, which frees everything.
  template <class Action>
  void clean_up(Action action) noexcept {
    try {
      const auto entered = enter();
      const auto relaxed = relax_capture(driver_);
      action();
    } catch (...) {
      return;
    }
  }

 public:
  GpuDevice(const GpuDriver& driver, int index, int warp_size)
      : Device({driver.device_type(), index}, model_of(driver, index),
               driver.destination(index, warp_size)),
        driver_(driver),
        calls_(driver.calls()) {}

  ~GpuDevice() override {
    if (!in_use_) return;
    clean_up([&] {
      for (const Module& module : modules_) calls_.unload.function(module.handle);
    });
    driver_.release(id().index);
  }

  void* load(std::string binary, const std::string& entry) override {
    const auto entered = enter();
    const auto relaxed = relax_capture(driver_);
    // The module is built in a list node and spliced in on success, so that its image never moves.
    std::list<Module> loading(1);
    Module& module = loading.front();
    module.image = std::move(binary);
    driver_.call(calls_.load, &module.handle, module.image.data());
    const ScopeExit unload_on_failure([&] {
      if (!loading.empty()) calls_.unload.function(module.handle);
    });
    void* function = nullptr;
    driver_.call(calls_.get_function, &function, module.handle, entry.c_str());
    const std::scoped_lock lock(mutex_);
    modules_.splice(modules_.end(), loading);
    return function;
  }

  void launch(void* function, const Launch& launch) override {
    for_each_grid(launch, [&](const GridLaunch& grid) { launch_grid(function, grid); });
  }

  void allow_dynamic_shared(void* function) override {
    const auto entered = enter();
    const auto relaxed = relax_capture(driver_);
    driver_.allow_dynamic_shared(id().index, function);
  }

  void launch_grid(void* function, const GridLaunch& launch) override {
    const auto entered = enter();
    driver_.call(calls_.launch, function, launch.grid.x, launch.grid.y, launch.grid.z,
                 launch.block.x, launch.block.y, launch.block.z, launch.shared_bytes, launch.stream,
                 const_cast<void**>(launch.arguments), nullptr);
  }

  void* allocate(size_t bytes) override {
    const auto entered = enter();
    void* memory = nullptr;
    driver_.call(calls_.allocate, &memory, bytes);
    return memory;
  }

  void release(void* memory) noexcept override {
    clean_up([&] { calls_.release.function(memory); });
  }

  void* create_stream() override {
    const auto entered = enter();
    void* stream = nullptr;
    driver_.call(calls_.create_stream, &stream, 0);
    return stream;
  }

  void destroy_stream(void* stream) noexcept override {
    clean_up([&] { calls_.destroy_stream.function(stream); });
  }

  void synchronize(void* stream) override {
    const auto entered = enter();
    driver_.call(calls_.synchronize, stream);
  }

  void copy(CopyDirection direction, void* to, const void* from, size_t bytes,
            void* stream) override {
    const auto entered = enter();
    driver_.call(direction == CopyDirection::to_device ? calls_.copy_to_device
                 : direction == CopyDirection::to_host ? calls_.copy_to_host
                                                       : calls_.copy_on_device,
                 to, from, bytes, stream);
  }

  void with_graph(const RecordGraph& record, const UseGraph& use) override {
    const auto entered = enter();
    void* stream = create_stream();
    const ScopeExit drop_stream([&] { destroy_stream(stream); });
    void* graph = nullptr;
    const ScopeExit destroy_graph([&] {
      if (graph != nullptr) calls_.destroy_graph.function(graph);
    });
    // The global mode is the strictest, and the one that PyTorch uses by default.
    driver_.call(calls_.begin_capture, stream, kCaptureGlobal);
    try {
      record(stream);
    } catch (...) {
      calls_.end_capture.function(stream, &graph);
      throw;
    }
    driver_.call(calls_.end_capture, stream, &graph);
    void* executable = nullptr;
    driver_.call(calls_.instantiate, &executable, graph, 0);
    const ScopeExit destroy_executable([&] { calls_.destroy_executable.function(executable); });
    use([&] {
      driver_.call(calls_.launch_graph, executable, stream);
      driver_.call(calls_.synchronize, stream);
    });
  }

 private:
  struct Module {
    std::string image;  // HIP keeps pointers into it
    void* handle = nullptr;
  };

  const GpuDriver& driver_;
  const DriverCalls& calls_;
  std::once_flag retained_;
  bool in_use_ = false;
  GpuDriver::Current handle_ = 0;
  std::mutex mutex_;
  std::list<Module> modules_;
};

}  // namespace

std::unique_ptr<Device> open_gpu(const GpuDriver& driver, int index, int warp_size) {
  return std::make_unique<GpuDevice>(driver, index, warp_size);
}

}  // namespace wavecast::runtime
