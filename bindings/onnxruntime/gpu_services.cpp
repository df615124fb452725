#include "gpu_services.h"

namespace wavecast::ort {
namespace {

template <class Derived, class Base>
void destroy(Base* self) noexcept {
  delete static_cast<Derived*>(self);
}

struct GpuAllocator : OrtAllocator {
  explicit GpuAllocator(Device& gpu)
      : OrtAllocator{.version = kApiVersion}, gpu(gpu), info(memory_info_of(gpu)) {
    // ONNX Runtime reports a null pointer as a lack of memory.
    Alloc = [](OrtAllocator* self, size_t bytes) {
      void* memory = nullptr;
      const Ort::Status dropped(
          guarded([&] { memory = static_cast<GpuAllocator*>(self)->gpu.allocate(bytes); }));
      return memory;
    };
    Reserve = Alloc;
    Free = [](OrtAllocator* self, void* memory) {
      static_cast<GpuAllocator*>(self)->gpu.release(memory);
    };
    Info = [](const OrtAllocator* self) -> const OrtMemoryInfo* {
      return static_cast<const GpuAllocator*>(self)->info;
    };
  }

  Device& gpu;
  Ort::MemoryInfo info;
};

struct Transfer : OrtDataTransferImpl {
  explicit Transfer(std::list<Device>& devices)
      : OrtDataTransferImpl{.ort_version_supported = kApiVersion}, devices(devices) {
    Release = destroy<Transfer>;
    CanCopy = [](const OrtDataTransferImpl* self, const OrtMemoryDevice* from,
                 const OrtMemoryDevice* to) noexcept {
      bool can = false;
      const Ort::Status dropped(guarded(
          [&] { can = static_cast<const Transfer*>(self)->gpu_between(from, to) != nullptr; }));
      return can;
    };
    CopyTensors = [](OrtDataTransferImpl* self, const OrtValue** from, OrtValue** to,
                     OrtSyncStream** streams, size_t count) noexcept {
      return guarded([&] {
        for (size_t i = 0; i < count; ++i) {
          static_cast<Transfer*>(self)->copy(from[i], to[i],
                                             streams != nullptr ? streams[i] : nullptr);
        }
      });
    };
  }

  [[nodiscard]] Device* gpu_between(const OrtMemoryDevice* from, const OrtMemoryDevice* to) const {
    if (is_on_host(from)) return owner_of(to, devices);
    Device* source = owner_of(from, devices);
    return is_on_host(to) || owner_of(to, devices) == source ? source : nullptr;
  }

  void copy(const OrtValue* from, OrtValue* to, OrtSyncStream* given) const {
    const OrtMemoryDevice* source = Ort::GetEpApi().Value_GetMemoryDevice(from);
    const OrtMemoryDevice* target = Ort::GetEpApi().Value_GetMemoryDevice(to);
    Device* gpu = gpu_between(source, target);
    if (gpu == nullptr) refuse("cannot copy between these devices");
    void* stream = given != nullptr ? Ort::GetApi().SyncStream_GetHandle(given) : nullptr;
    gpu->copy(Ort::UnownedValue(to).GetTensorMutableRawData(),
              is_on_host(target) ? kCpu : gpu->id(), Ort::ConstValue(from).GetTensorRawData(),
              is_on_host(source) ? kCpu : gpu->id(), Ort::ConstValue(from).GetTensorSizeInBytes(),
              stream != nullptr ? stream : gpu->stream());
  }

  std::list<Device>& devices;
};

OrtStatus* wait_for(Device& gpu) noexcept {
  return guarded([&] { gpu.synchronize(gpu.stream()); });
}

// Whoever waits, the host does it for them.
struct Notification : OrtSyncNotificationImpl {
  explicit Notification(Device& gpu)
      : OrtSyncNotificationImpl{.ort_version_supported = kApiVersion}, gpu(gpu) {
    Release = destroy<Notification>;
    Activate = [](OrtSyncNotificationImpl*) noexcept -> OrtStatus* { return nullptr; };
    WaitOnHost = [](OrtSyncNotificationImpl* self) noexcept {
      return wait_for(static_cast<Notification*>(self)->gpu);
    };
    WaitOnDevice = [](OrtSyncNotificationImpl* self, OrtSyncStream*) noexcept {
      return self->WaitOnHost(self);
    };
  }

  Device& gpu;
};

OrtSyncNotificationImpl* make_notification(Device& gpu) { return new Notification(gpu); }

struct Stream : OrtSyncStreamImpl {
  explicit Stream(Device& gpu)
      : OrtSyncStreamImpl{.ort_version_supported = kApiVersion}, gpu(gpu), handle(gpu.stream()) {
    Release = destroy<Stream>;
    GetHandle = [](OrtSyncStreamImpl* self) noexcept { return static_cast<Stream*>(self)->handle; };
    CreateNotification = [](OrtSyncStreamImpl* self, OrtSyncNotificationImpl** made) noexcept {
      return guarded([&] { *made = make_notification(static_cast<Stream*>(self)->gpu); });
    };
    Flush = [](OrtSyncStreamImpl* self) noexcept {
      return wait_for(static_cast<Stream*>(self)->gpu);
    };
    OnSessionRunEnd = [](OrtSyncStreamImpl*) noexcept -> OrtStatus* { return nullptr; };
  }

  Device& gpu;
  void* handle;
};

}  // namespace

Ort::MemoryInfo memory_info_of(const Device& gpu) {
  return {"wavecast",
          OrtMemoryInfoDeviceType_GPU,
          gpu.vendor(),
          static_cast<uint32_t>(gpu.id().index),
          OrtDeviceMemoryType_DEFAULT,
          0,
          OrtDeviceAllocator};
}

Device* owner_of(const OrtMemoryDevice* memory, std::list<Device>& devices) {
  const OrtEpApi& api = Ort::GetEpApi();
  if (api.MemoryDevice_GetDeviceType(memory) != OrtMemoryInfoDeviceType_GPU) return nullptr;
  for (Device& device : devices) {
    if (device.is_gpu() && device.vendor() == api.MemoryDevice_GetVendorId(memory) &&
        std::cmp_equal(device.id().index, api.MemoryDevice_GetDeviceId(memory))) {
      return &device;
    }
  }
  return nullptr;
}

OrtAllocator* make_allocator(Device& gpu) { return new GpuAllocator(gpu); }
void release_allocator(OrtAllocator* allocator) { destroy<GpuAllocator>(allocator); }
OrtDataTransferImpl* make_transfer(std::list<Device>& devices) { return new Transfer(devices); }
OrtSyncStreamImpl* make_stream(Device& gpu) { return new Stream(gpu); }

}  // namespace wavecast::ort
