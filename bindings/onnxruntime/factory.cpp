// The plugin's entry points, and the factory that lists devices and makes each session's provider.
#include <fmt/format.h>

#include <algorithm>
#include <list>
#include <span>

#include "gpu_services.h"
#include "provider.h"

namespace wavecast::ort {
namespace {

// The key of an OrtEpDevice's metadata that holds the device's name, such as "hip:0".
constexpr const char* kDeviceKey = "device";

class EpFactory : public OrtEpFactory {
 public:
  EpFactory() : OrtEpFactory{.ort_version_supported = kApiVersion} {
    find_devices();
    GetName = [](const OrtEpFactory*) noexcept { return kProviderName; };
    GetVendor = [](const OrtEpFactory*) noexcept { return "wavecast"; };
    GetVendorId = [](const OrtEpFactory*) noexcept { return 0U; };
    GetVersion = [](const OrtEpFactory*) noexcept { return wavecast_version(); };
    GetSupportedDevices = [](OrtEpFactory* self, const OrtHardwareDevice* const* hardware,
                             size_t count, OrtEpDevice** offered, size_t capacity,
                             size_t* offered_count) noexcept {
      return guarded(
          [&] { *offered_count = of(self).offer({hardware, count}, {offered, capacity}); });
    };
    CreateEp = [](OrtEpFactory* self, const OrtHardwareDevice* const*,
                  const OrtKeyValuePairs* const* metadata, size_t count,
                  const OrtSessionOptions* options, const OrtLogger* logger,
                  OrtEp** made) noexcept {
      return guarded([&] {
        if (count != 1) {
          refuse(fmt::format("a session takes one of this provider's devices, not {}", count));
        }
        const char* name = Ort::ConstKeyValuePairs(metadata[0]).GetValue(kDeviceKey);
        *made = make_provider(*std::ranges::find(of(self).devices_, name, &SharedDevice::name),
                              options, logger);
      });
    };
    ReleaseEp = [](OrtEpFactory*, OrtEp* provider) noexcept { release_provider(provider); };
    offer_gpu_services();
  }

 private:
  static EpFactory& of(OrtEpFactory* self) { return *static_cast<EpFactory*>(self); }

  // GPUs come first, as the better choice.
  void find_devices() {
    for (const char* kind : {"hip", "cuda"}) {
      for (int index = 0; index < kMaxGpus; ++index) {
        const std::string name = fmt::format("{}:{}", kind, index);
        wavecast_device id{};
        if (wavecast_find_device(context_.get(), name.c_str(), &id) == WAVECAST_OK) {
          devices_.emplace_back(context_, id, name);
        }
      }
    }
    devices_.emplace_back(context_, kCpu, "cpu");
  }

  // Each OrtEpDevice has to name hardware that ONNX Runtime found, and ONNX Runtime can miss a GPU
  // that the driver sees, as in a container. Such a GPU is offered with the CPU as its hardware,
  // and only its metadata identifies it.
  size_t offer(std::span<const OrtHardwareDevice* const> hardware,
               std::span<OrtEpDevice*> offered) {
    size_t count = 0;
    for (const SharedDevice& device : devices_) {
      const OrtHardwareDevice* match = nullptr;
      for (const OrtHardwareDevice* each : hardware) {
        const Ort::ConstHardwareDevice known(each);
        const bool is_same_vendor = known.Type() == OrtHardwareDeviceType_GPU && device.is_gpu() &&
                                    known.VendorId() == device.vendor();
        if (is_same_vendor || (match == nullptr && known.Type() == OrtHardwareDeviceType_CPU)) {
          match = each;
        }
      }
      if (match == nullptr || count == offered.size()) continue;
      Ort::KeyValuePairs metadata;
      metadata.Add(kDeviceKey, device.name().c_str());
      Ort::ThrowOnError(
          Ort::GetEpApi().CreateEpDevice(this, match, metadata, nullptr, &offered[count]));
      if (device.is_gpu()) {
        Ort::ThrowOnError(Ort::GetEpApi().EpDevice_AddAllocatorInfo(
            offered[count], memory_infos_.emplace_back(memory_info_of(device))));
      }
      ++count;
    }
    return count;
  }

  // ONNX Runtime calls these functions even if there is no GPU.
  void offer_gpu_services() {
    CreateAllocator = [](OrtEpFactory* self, const OrtMemoryInfo* info, const OrtKeyValuePairs*,
                         OrtAllocator** made) noexcept {
      return guarded([&] {
        SharedDevice* gpu =
            info != nullptr
                ? owner_of(Ort::GetEpApi().MemoryInfo_GetMemoryDevice(info), of(self).devices_)
                : nullptr;
        *made = gpu != nullptr ? make_allocator(*gpu) : nullptr;
      });
    };
    ReleaseAllocator = [](OrtEpFactory*, OrtAllocator* allocator) noexcept {
      release_allocator(allocator);
    };
    CreateDataTransfer = [](OrtEpFactory* self, OrtDataTransferImpl** made) noexcept {
      return guarded([&] {
        *made = of(self).devices_.front().is_gpu() ? make_transfer(of(self).devices_) : nullptr;
      });
    };
    IsStreamAware = [](const OrtEpFactory* self) noexcept {
      return static_cast<const EpFactory*>(self)->devices_.front().is_gpu();
    };
    CreateSyncStreamForDevice = [](OrtEpFactory* self, const OrtMemoryDevice* memory,
                                   const OrtKeyValuePairs*, OrtSyncStreamImpl** made) noexcept {
      return guarded([&] {
        SharedDevice* gpu = owner_of(memory, of(self).devices_);
        *made = gpu != nullptr ? make_stream(*gpu) : nullptr;
      });
    };
  }

  // ONNX Runtime takes at most eight devices from a factory.
  static constexpr int kMaxGpus = 8;

  Context context_;
  std::list<SharedDevice> devices_;
  std::list<Ort::MemoryInfo> memory_infos_;
};

}  // namespace
}  // namespace wavecast::ort

// NOLINTBEGIN(readability-identifier-naming)
extern "C" WAVECAST_API OrtStatus* CreateEpFactories(const char* /*name*/, const OrtApiBase* base,
                                                     const OrtLogger* /*logger*/,
                                                     OrtEpFactory** factories, size_t /*capacity*/,
                                                     size_t* count) {
  using wavecast::ort::kApiVersion;
  const OrtApi* api = base->GetApi(kApiVersion);
  if (api == nullptr) {
    return base->GetApi(1)->CreateStatus(ORT_FAIL, "wavecast needs ONNX Runtime 1.23 or later");
  }
  Ort::InitApi(api);
  return wavecast::ort::guarded([&] {
    // Never destroyed, since sessions and tensors may outlive the registration.
    static auto* const kFactory = new wavecast::ort::EpFactory;
    factories[0] = kFactory;
    *count = 1;
  });
}

extern "C" WAVECAST_API OrtStatus* ReleaseEpFactory(OrtEpFactory* /*factory*/) { return nullptr; }
// NOLINTEND(readability-identifier-naming)
