// The C API's memory and streams.
#include "runtime/api/c_boundary.h"

using namespace wavecast;           // NOLINT(google-build-using-namespace)
using namespace wavecast::runtime;  // NOLINT(google-build-using-namespace)

wavecast_status wavecast_device_allocate(wavecast_context* context, wavecast_device device,
                                         size_t bytes, void** memory) {
  return guarded([&] {
    *required(memory, "memory") = nullptr;
    *memory = unwrap(context).devices().get(device).allocate(std::max<size_t>(bytes, 1));
  });
}

wavecast_status wavecast_device_release(wavecast_context* context, wavecast_device device,
                                        void* memory) {
  return guarded([&] {
    if (memory != nullptr) unwrap(context).devices().get(device).release(memory);
  });
}

wavecast_status wavecast_stream_create(wavecast_context* context, wavecast_device device,
                                       void** stream) {
  return guarded([&] {
    *required(stream, "stream") = nullptr;
    *stream = unwrap(context).devices().get(device).create_stream();
  });
}

wavecast_status wavecast_stream_destroy(wavecast_context* context, wavecast_device device,
                                        void* stream) {
  return guarded([&] {
    if (stream != nullptr) unwrap(context).devices().get(device).destroy_stream(stream);
  });
}

wavecast_status wavecast_stream_synchronize(wavecast_context* context, wavecast_device device,
                                            void* stream) {
  return guarded([&] { unwrap(context).devices().get(device).synchronize(stream); });
}

wavecast_status wavecast_copy(wavecast_context* context, void* to, wavecast_device to_device,
                              const void* from, wavecast_device from_device, size_t bytes,
                              void* stream) {
  return guarded([&] {
    const CopyDirection direction = same_device(to_device, from_device) ? CopyDirection::on_device
                                    : same_device(to_device, kCpu)      ? CopyDirection::to_host
                                                                        : CopyDirection::to_device;
    if (direction == CopyDirection::to_device && !same_device(from_device, kCpu)) {
      reject("cannot copy from {} to {}: go through the CPU", device_name(from_device),
             device_name(to_device));
    }
    Device& device = unwrap(context).devices().get(
        direction == CopyDirection::to_device ? to_device : from_device);
    if (bytes > 0) {
      device.copy(direction, required(to, "to"), required(from, "from"), bytes, stream);
    }
  });
}
