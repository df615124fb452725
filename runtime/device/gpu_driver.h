// The HIP runtime and the CUDA driver, opened at run time. Most of their calls differ only in name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "base/shared_library.h"
#include "jit/builder.h"

namespace wavecast::runtime {

// A driver function, with its name in each API. Every one returns 0 for success.
template <class... Args>
struct DriverCall {
  const char* hip_name;
  const char* cuda_name;
  int (*function)(Args...) = nullptr;
};

// Handles are pointers in both APIs, and so, in effect, is a CUdeviceptr.
struct DriverCalls {
  using Handle = void*;
  DriverCall<unsigned> init{"hipInit", "cuInit"};
  DriverCall<int*> device_count{"hipGetDeviceCount", "cuDeviceGetCount"};
  DriverCall<int*, int> device_get{"hipDeviceGet", "cuDeviceGet"};
  DriverCall<char*, int, int> device_name{"hipDeviceGetName", "cuDeviceGetName"};
  DriverCall<Handle*, const void*> load{"hipModuleLoadData", "cuModuleLoadData"};
  DriverCall<Handle> unload{"hipModuleUnload", "cuModuleUnload"};
  DriverCall<Handle*, Handle, const char*> get_function{"hipModuleGetFunction",
                                                        "cuModuleGetFunction"};
  DriverCall<Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,
             void**, void**>
      launch{"hipModuleLaunchKernel", "cuLaunchKernel"};
  DriverCall<int*> exchange_capture_mode{"hipThreadExchangeStreamCaptureMode",
                                         "cuThreadExchangeStreamCaptureMode"};
  DriverCall<void**, size_t> allocate{"hipMalloc", "cuMemAlloc_v2"};
  DriverCall<void*> release{"hipFree", "cuMemFree_v2"};
  using Copy = DriverCall<void*, const void*, size_t, Handle>;
  Copy copy_to_device{"hipMemcpyHtoDAsync", "cuMemcpyHtoDAsync_v2"};
  Copy copy_to_host{"hipMemcpyDtoHAsync", "cuMemcpyDtoHAsync_v2"};
  Copy copy_on_device{"hipMemcpyDtoDAsync", "cuMemcpyDtoDAsync_v2"};
  DriverCall<Handle*, unsigned> create_stream{"hipStreamCreateWithFlags", "cuStreamCreate"};
  DriverCall<Handle> destroy_stream{"hipStreamDestroy", "cuStreamDestroy_v2"};
  DriverCall<Handle> synchronize{"hipStreamSynchronize", "cuStreamSynchronize"};
  DriverCall<Handle, int> begin_capture{"hipStreamBeginCapture", "cuStreamBeginCapture_v2"};
  DriverCall<Handle, Handle*> end_capture{"hipStreamEndCapture", "cuStreamEndCapture"};
  DriverCall<Handle*, Handle, unsigned long long> instantiate{"hipGraphInstantiateWithFlags",
                                                              "cuGraphInstantiateWithFlags"};
  DriverCall<Handle, Handle> launch_graph{"hipGraphLaunch", "cuGraphLaunch"};
  DriverCall<Handle> destroy_graph{"hipGraphDestroy", "cuGraphDestroy"};
  DriverCall<Handle> destroy_executable{"hipGraphExecDestroy", "cuGraphExecDestroy"};
};

// hipStreamCaptureMode and CUstreamCaptureMode.
constexpr int kCaptureGlobal = 0;
constexpr int kCaptureRelaxed = 2;

// An open driver library. A subclass holds the calls in which HIP and CUDA differ.
class GpuDriver {
 public:
  GpuDriver(const GpuDriver&) = delete;
  GpuDriver& operator=(const GpuDriver&) = delete;
  virtual ~GpuDriver() = default;

  [[nodiscard]] int32_t device_type() const { return device_type_; }
  [[nodiscard]] const std::string& path() const { return library_.path(); }
  [[nodiscard]] int device_count() const { return device_count_; }
  [[nodiscard]] const DriverCalls& calls() const { return calls_; }

  // Throws if the driver reports an error.
  template <class... Args>
  void call(const DriverCall<Args...>& what, std::type_identity_t<Args>... args) const {
    const int result = what.function(args...);
    if (result != 0) {
      report(device_type_ == WAVECAST_DEVICE_HIP ? what.hip_name : what.cuda_name, result);
    }
  }

  [[nodiscard]] virtual std::string version() const = 0;
  [[nodiscard]] virtual jit::Destination destination(int index, int warp_size) const = 0;

  // CUDA gives a function 48 KiB of shared memory unless it asks for more.
  virtual void allow_dynamic_shared(int /*index*/, void* /*function*/) const {}

  // A thread's current HIP device or CUDA context.
  using Current = intptr_t;
  [[nodiscard]] virtual Current retain(int index) const = 0;
  virtual void release(int index) const noexcept = 0;
  [[nodiscard]] virtual Current current() const = 0;
  // Returns the driver's status rather than throwing, since destructors call it.
  [[nodiscard]] virtual int make_current(Current current) const noexcept = 0;

  // Throws the Error for a driver call that returned `result`.
  [[noreturn]] void report(const char* function, int result) const;

 protected:
  GpuDriver(int32_t device_type, const std::string& path);

  // Initialises the driver and counts its GPUs. A subclass's constructor calls this once it has
  // bound its own functions.
  void initialise();

  template <class... Args>
  void bind(DriverCall<Args...>& what) const {
    library_.bind(what.function,
                  device_type_ == WAVECAST_DEVICE_HIP ? what.hip_name : what.cuda_name);
  }

  [[nodiscard]] virtual const char* error_name(int result) const = 0;

 private:
  int32_t device_type_;
  SharedLibrary library_;
  DriverCalls calls_;
  int device_count_ = 0;
};

// An empty path means a search for the library. Throws UNAVAILABLE if there is no library or no
// GPU.
std::unique_ptr<GpuDriver> open_hip(const std::filesystem::path& path,
                                    const std::filesystem::path& worker_dir);
std::unique_ptr<GpuDriver> open_cuda(const std::filesystem::path& path);

}  // namespace wavecast::runtime
