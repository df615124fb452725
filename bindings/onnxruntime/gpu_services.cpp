#include "gpu_services.h"

namespace wavecast::ort {
namespace {

template <class Derived, class Base>
void destroy(Base* self) noexcept {
  delete static_cast<Derived*>(self);
}

struct GpuAllocator : OrtAllocator {
  explicit GpuAllocator(SharedDevice& gpu)
      : OrtAllocator{.version = kApiVersion}, gpu(gpu), info(memory_info_of(gpu)) {
    // ONNX Runtime reports a null pointer as a lack of memory.
    Alloc = [](OrtAllocator* self, size_t bytes) {
      void* memory = nullptr;
      const Ort::Status ignored(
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

  SharedDevice& gpu;
  Ort::MemoryInfo info;
};

struct DataTransfer : OrtDataTransferImpl {
  explicit DataTransfer(std::list<SharedDevice>& devices)
      : OrtDataTransferImpl{.ort_version_supported = kApiVersion}, devices(devices) {
    Release = destroy<DataTransfer>;
    CanCopy = [](const OrtDataTransferImpl* self, const OrtMemoryDevice* from,
                 const OrtMemoryDevice* to) noexcept {
      bool can_copy = false;
      const Ort::Status ignored(guarded([&] {
        can_copy = static_cast<const DataTransfer*>(self)->gpu_for_copy(from, to) != nullptr;
      }));
      return can_copy;
    };
    CopyTensors = [](OrtDataTransferImpl* self, const OrtValue** from, OrtValue** to,
                     OrtSyncStream** streams, size_t count) noexcept {
      return guarded([&] {
        for (size_t i = 0; i < count; ++i) {
          static_cast<DataTransfer*>(self)->copy(from[i], to[i],
                                                 streams != nullptr ? streams[i] : nullptr);
        }
      });
    };
  }

  // The GPU that does the copy, or null if a side is neither the host nor that one GPU.
  [[nodiscard]] SharedDevice* gpu_for_copy(const OrtMemoryDevice* from,
                                           const OrtMemoryDevice* to) const {
    if (is_on_host(from)) return owner_of(to, devices);
    SharedDevice* source = owner_of(from, devices);
    return is_on_host(to) || owner_of(to, devices) == source ? source : nullptr;
  }

  void copy(const OrtValue* from, OrtValue* to, OrtSyncStream* given) const {
    const OrtMemoryDevice* source = Ort::GetEpApi().Value_GetMemoryDevice(from);
    const OrtMemoryDevice* target = Ort::GetEpApi().Value_GetMemoryDevice(to);
    SharedDevice* gpu = gpu_for_copy(source, target);
    if (gpu == nullptr) refuse("cannot copy between these devices");
    void* stream = given != nullptr ? Ort::GetApi().SyncStream_GetHandle(given) : nullptr;
    gpu->copy(Ort::UnownedValue(to).GetTensorMutableRawData(),
              is_on_host(target) ? kCpu : gpu->id(), Ort::ConstValue(from).GetTensorRawData(),
              is_on_host(source) ? kCpu : gpu->id(), Ort::ConstValue(from).GetTensorSizeInBytes(),
              stream != nullptr ? stream : gpu->stream());
  }

  std::list<SharedDevice>& devices;
};

OrtStatus* wait_for(SharedDevice& gpu) noexcept {
  return guarded([&] { gpu.synchronize(gpu.stream()); });
}

// Records no event: a wait, even by another stream, blocks the host until the GPU's stream is idle.
struct SyncNotification : OrtSyncNotificationImpl {
  explicit SyncNotification(SharedDevice& gpu)
      : OrtSyncNotificationImpl{.ort_version_supported = kApiVersion}, gpu(gpu) {
    Release = destroy<SyncNotification>;
    Activate = [](OrtSyncNotificationImpl*) noexcept -> OrtStatus* { return nullptr; };
    WaitOnHost = [](OrtSyncNotificationImpl* self) noexcept {
      return wait_for(static_cast<SyncNotification*>(self)->gpu);
    };
    WaitOnDevice = [](OrtSyncNotificationImpl* self, OrtSyncStream*) noexcept {
      return self->WaitOnHost(self);
    };
  }

  SharedDevice& gpu;
};

OrtSyncNotificationImpl* make_notification(SharedDevice& gpu) { return new SyncNotification(gpu); }

struct SyncStream : OrtSyncStreamImpl {
  explicit SyncStream(SharedDevice& gpu)
      : OrtSyncStreamImpl{.ort_version_supported = kApiVersion}, gpu(gpu), handle(gpu.stream()) {
    Release = destroy<SyncStream>;
    GetHandle = [](OrtSyncStreamImpl* self) noexcept {
      return static_cast<SyncStream*>(self)->handle;
    };
    CreateNotification = [](OrtSyncStreamImpl* self, OrtSyncNotificationImpl** made) noexcept {
      return guarded([&] { *made = make_notification(static_cast<SyncStream*>(self)->gpu); });
    };
    Flush = [](OrtSyncStreamImpl* self) noexcept {
      return wait_for(static_cast<SyncStream*>(self)->gpu);
    };
    OnSessionRunEnd = [](OrtSyncStreamImpl*) noexcept -> OrtStatus* { return nullptr; };
  }

  SharedDevice& gpu;
  void* handle;
};

}  // namespace

Ort::MemoryInfo memory_info_of(const SharedDevice& gpu) {
  return {"wavecast",
          OrtMemoryInfoDeviceType_GPU,
          gpu.vendor(),
          static_cast<uint32_t>(gpu.id().index),
          OrtDeviceMemoryType_DEFAULT,
          0,
          OrtDeviceAllocator};
}

SharedDevice* owner_of(const OrtMemoryDevice* memory, std::list<SharedDevice>& devices) {
  const OrtEpApi& api = Ort::GetEpApi();
  if (api.MemoryDevice_GetDeviceType(memory) != OrtMemoryInfoDeviceType_GPU) return nullptr;
  for (SharedDevice& device : devices) {
    if (device.is_gpu() && device.vendor() == api.MemoryDevice_GetVendorId(memory) &&
        std::cmp_equal(device.id().index, api.MemoryDevice_GetDeviceId(memory))) {
      return &device;
    }
  }
  return nullptr;
}

OrtAllocator* make_allocator(SharedDevice& gpu) { return new GpuAllocator(gpu); }
void release_allocator(OrtAllocator* allocator) { destroy<GpuAllocator>(allocator); }
OrtDataTransferImpl* make_transfer(std::list<SharedDevice>& devices) {
  return new DataTransfer(devices);
}
OrtSyncStreamImpl* make_stream(SharedDevice& gpu) { return new SyncStream(gpu); }

}  // namespace wavecast::ort
