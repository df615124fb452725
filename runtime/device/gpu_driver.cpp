#include "runtime/device/gpu_driver.h"

namespace wavecast::runtime {

GpuDriver::GpuDriver(int32_t device_type, const std::string& path)
    : device_type_(device_type), library_(path) {
  DriverCalls& c = calls_;
  [this](auto&... each) {
    (bind(each), ...);
  }(c.init, c.device_count, c.device_get, c.device_name, c.load, c.unload, c.get_function, c.launch,
    c.exchange_capture_mode, c.allocate, c.release, c.copy_to_device, c.copy_to_host,
    c.copy_on_device, c.create_stream, c.destroy_stream, c.synchronize, c.begin_capture,
    c.end_capture, c.instantiate, c.launch_graph, c.destroy_graph, c.destroy_executable);
}

void GpuDriver::initialise() {
  int result = calls_.init.function(0);
  if (result == 0) result = calls_.device_count.function(&device_count_);
  if (result != 0) fail(WAVECAST_UNAVAILABLE, "{} finds no GPU ({})", path(), error_name(result));
  if (device_count_ == 0) fail(WAVECAST_UNAVAILABLE, "{} finds no GPU", path());
}

void GpuDriver::report(const char* function, int result) const {
  // hipErrorOutOfMemory and CUDA_ERROR_OUT_OF_MEMORY.
  constexpr int kOutOfMemory = 2;
  fail(result == kOutOfMemory ? WAVECAST_OUT_OF_MEMORY : WAVECAST_DEVICE_ERROR,
       "{} failed with {} ({})", function, error_name(result), result);
}

}  // namespace wavecast::runtime
