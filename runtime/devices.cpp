#include "runtime/devices.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "runtime/device/cpu_device.h"
#include "runtime/device/gpu_device.h"

namespace wavecast::runtime {
namespace {

std::optional<wavecast_device> parse_gpu_name(std::string_view name) {
  const std::vector<std::string> words = split(lowercase(trim(name)), ":");
  if (words.empty() || (words[0] != "hip" && words[0] != "cuda")) return std::nullopt;
  const auto index = words.size() == 1 ? 0 : parse_integer<int32_t>(words[1]);
  if (!index || words.size() > 2) {
    reject("'{}' is no device: write {}:N, with a number from 0", name, words[0]);
  }
  return wavecast_device{words[0] == "hip" ? WAVECAST_DEVICE_HIP : WAVECAST_DEVICE_CUDA, *index};
}

// True if the kernel's driver for a vendor's GPUs is loaded, and no variable hides them all.
bool has_gpu(int32_t device_type, const std::filesystem::path& device_nodes) {
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
    const char* const list = std::getenv(name);
    if (list != nullptr && (*list == '\0' || *list == '-')) return false;
  }
  std::error_code ignored;
  return exists(device_nodes / (device_type == WAVECAST_DEVICE_HIP ? "kfd" : "nvidiactl"), ignored);
}

}  // namespace

const GpuDriver& Devices::driver(int32_t device_type) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<GpuDriver>& driver = drivers_[device_type];
  if (!driver) {
    driver = device_type == WAVECAST_DEVICE_HIP
                 ? open_hip(settings_.hip_runtime, settings_.builder.toolchain.paths.worker_dir)
                 : open_cuda(settings_.cuda_driver);
  }
  return *driver;
}

Device& Devices::get(wavecast_device id) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = devices_.find({id.type, id.index}); found != devices_.end()) {
    return *found->second;
  }
  std::unique_ptr<Device> device;
  if (id.type == WAVECAST_DEVICE_HIP || id.type == WAVECAST_DEVICE_CUDA) {
    try {
      const GpuDriver& gpu_driver = driver(id.type);
      if (id.index < 0 || id.index >= gpu_driver.device_count()) {
        fail(WAVECAST_UNAVAILABLE, "the driver has {} device(s)", gpu_driver.device_count());
      }
      device = open_gpu(gpu_driver, id.index, settings_.warp_size);
    } catch (const Error& error) {
      fail(WAVECAST_UNAVAILABLE, "cannot use {}: {}", device_name(id), error.what());
    }
  } else if (id.type == WAVECAST_DEVICE_CPU && id.index == 0) {
    device = open_cpu(settings_.cpu, settings_.cpu_threads);
  } else {
    reject(
        "cannot use {}: choose WAVECAST_DEVICE_CPU with index 0, WAVECAST_DEVICE_HIP or "
        "WAVECAST_DEVICE_CUDA",
        device_name(id));
  }
  return *(devices_[{id.type, id.index}] = std::move(device));
}

std::vector<Device*> Devices::gpus(int32_t device_type, std::vector<std::string>& problems) {
  int count = 0;
  try {
    count = driver(device_type).device_count();
  } catch (const Error& error) {
    problems.emplace_back(error.what());
    if (has_gpu(device_type, settings_.device_nodes)) {
      settings_.log.warn_once(
          device_name({device_type, 0}),
          fmt::format("this machine has an {} GPU that cannot be used: {}",
                      device_type == WAVECAST_DEVICE_HIP ? "AMD" : "NVIDIA", error.what()));
    }
  }
  std::vector<Device*> usable;
  for (int index = 0; index < count; ++index) {
    try {
      usable.push_back(&get({device_type, index}));
    } catch (const Error& error) {
      problems.emplace_back(error.what());
      settings_.log.warn(error.what());
    }
  }
  return usable;
}

Device& Devices::first_gpu_or_cpu() {
  std::vector<std::string> problems;
  for (const int32_t type : {WAVECAST_DEVICE_HIP, WAVECAST_DEVICE_CUDA}) {
    if (const std::vector<Device*> found = gpus(type, problems); !found.empty()) {
      return *found.front();
    }
  }
  settings_.log.info(fmt::format("using the CPU: {}", fmt::join(problems, "; ")));
  return get(kCpu);
}

Device& Devices::find_by_target(const jit::Target& target) {
  if (target.family() == jit::Family::cpu) {
    if (target != settings_.cpu) {
      reject("this context's CPU level is {}: set cpu_isa to use {}", settings_.cpu.processor,
             target.processor);
    }
    return get(kCpu);
  }
  std::vector<std::string> problems;
  for (Device* gpu :
       gpus(target.family() == jit::Family::amd ? WAVECAST_DEVICE_HIP : WAVECAST_DEVICE_CUDA,
            problems)) {
    const std::vector<jit::Target> names = gpu->target().equivalents();
    if (std::ranges::find(names, target) != names.end()) return *gpu;
    problems.push_back(fmt::format("{} is {}", device_name(gpu->id()), gpu->target().id()));
  }
  fail(WAVECAST_UNAVAILABLE, "there is no {} device here ({}): only warm and show work without one",
       target.id(), fmt::join(problems, "; "));
}

Device* Devices::find_by_name(std::string_view name) {
  if (name.empty()) return &first_gpu_or_cpu();
  const auto id = parse_gpu_name(name);
  return id ? &get(*id) : nullptr;
}

jit::Target Devices::parse_target(std::string_view name) const {
  return lowercase(trim(name)) == "cpu" ? settings_.cpu
                                        : jit::Target::parse(name, settings_.warp_size);
}

Device& Devices::find(std::string_view name) {
  Device* named = find_by_name(name);
  return named != nullptr ? *named : find_by_target(parse_target(name));
}

jit::Destination Devices::destination(std::string_view name) {
  const Device* named = find_by_name(name);
  if (named == nullptr) return {.target = parse_target(name)};
  jit::Destination of_device = named->destination();
  // With compiling switched off, warm can only be a check that the cache serves this very device.
  of_device.is_device = settings_.builder.no_compile;
  return of_device;
}

}  // namespace wavecast::runtime
