#include "runtime/device/gpu_driver.h"

namespace wavecast::runtime {
namespace {

// Kernels load into each device's primary context, the one that the CUDA runtime uses.
class CudaDriver final : public GpuDriver {
 public:
  explicit CudaDriver(const std::string& path) : GpuDriver(WAVECAST_DEVICE_CUDA, path) {
    [this](auto&... each) { (bind(each), ...); }(get_version_, get_attribute_, retain_, release_,
                                                 get_current_, set_current_, error_name_,
                                                 get_function_attribute_, set_function_attribute_);
    initialise();
    call(get_version_, &version_);
  }

  [[nodiscard]] std::string version() const override {
    return fmt::format("{}.{}", version_ / 1000, version_ % 1000 / 10);
  }

  [[nodiscard]] jit::Destination destination(int index, int warp_size) const override {
    constexpr int kComputeCapabilityMajor = 75;
    constexpr int kComputeCapabilityMinor = 76;
    int major = 0;
    int minor = 0;
    call(get_attribute_, &major, kComputeCapabilityMajor, device(index));
    call(get_attribute_, &minor, kComputeCapabilityMinor, device(index));
    return {.target = jit::Target::of_device(fmt::format("sm_{}{}", major, minor), warp_size),
            .is_device = true,
            .newest_code_object_version = version_ / 1000};
  }

  void allow_dynamic_shared(int index, void* function) const override {
    constexpr int kMaxSharedMemoryPerBlockOptIn = 97;
    constexpr int kSharedSizeBytes = 1;
    constexpr int kMaxDynamicSharedSizeBytes = 8;
    int limit = 0;
    int used = 0;
    call(get_attribute_, &limit, kMaxSharedMemoryPerBlockOptIn, device(index));
    call(get_function_attribute_, &used, kSharedSizeBytes, function);
    call(set_function_attribute_, function, kMaxDynamicSharedSizeBytes, limit - used);
  }

  [[nodiscard]] Current retain(int index) const override {
    Current context = 0;
    call(retain_, &context, device(index));
    return context;
  }

  void release(int index) const noexcept override {
    int device = 0;
    if (calls().device_get.function(&device, index) == 0) release_.function(device);
  }

  [[nodiscard]] Current current() const override {
    Current context = 0;
    call(get_current_, &context);
    return context;
  }

  // cuCtxSetCurrent replaces the top of the thread's context stack, and a null context pops it.
  [[nodiscard]] int make_current(Current current) const noexcept override {
    return set_current_.function(current);
  }

 protected:
  [[nodiscard]] const char* error_name(int result) const override {
    const char* name = nullptr;
    return error_name_.function(result, &name) == 0 ? name : "an unknown error";
  }

 private:
  [[nodiscard]] int device(int index) const {
    int device = 0;
    call(calls().device_get, &device, index);
    return device;
  }

  DriverCall<int*> get_version_{nullptr, "cuDriverGetVersion"};
  DriverCall<int*, int, int> get_attribute_{nullptr, "cuDeviceGetAttribute"};
  DriverCall<int*, int, void*> get_function_attribute_{nullptr, "cuFuncGetAttribute"};
  DriverCall<void*, int, int> set_function_attribute_{nullptr, "cuFuncSetAttribute"};
  DriverCall<Current*, int> retain_{nullptr, "cuDevicePrimaryCtxRetain"};
  DriverCall<int> release_{nullptr, "cuDevicePrimaryCtxRelease_v2"};
  DriverCall<Current*> get_current_{nullptr, "cuCtxGetCurrent"};
  DriverCall<Current> set_current_{nullptr, "cuCtxSetCurrent"};
  DriverCall<int, const char**> error_name_{nullptr, "cuGetErrorName"};
  int version_ = 0;
};

}  // namespace

std::unique_ptr<GpuDriver> open_cuda(const std::filesystem::path& path) {
  return std::make_unique<CudaDriver>(path.empty() ? "libcuda.so.1" : path);
}

}  // namespace wavecast::runtime
