// What the checks of the device library share.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tools/verify/codes.h"
#include "tools/verify/library/checks.h"

namespace wavecast::verify {

// An array of codes in device memory.
class DeviceCodes {
 public:
  DeviceCodes(DeviceRef device, int bits, std::span<const uint64_t> codes)
      : bits_(bits), count_(codes.size()), buffer_(device, pack_codes(codes, bits)) {}
  DeviceCodes(DeviceRef device, int bits, size_t count)
      : DeviceCodes(device, bits, std::vector<uint64_t>(count)) {}

  [[nodiscard]] void* data() const { return buffer_.data(); }

  [[nodiscard]] std::vector<uint64_t> read() const {
    std::string bytes(bytes_for(count_, bits_), '\0');
    buffer_.download(bytes);
    std::vector<uint64_t> codes(count_);
    for (size_t i = 0; i < count_; ++i) codes[i] = read_code(bytes, bits_, i);
    return codes;
  }

 private:
  int bits_;
  size_t count_;
  DeviceBuffer buffer_;
};

// A check's kernel, compiled and loaded.
struct CheckKernel {
  Function function;
  DeviceRef device;

  [[nodiscard]] size_t warp_size() const { return function.info().warp_size; }
};

// `text` defines a kernel called `check`, and `parameters` are its types and constants.
inline Check kernel_check(const std::string& name, const std::string& text,
                          const std::string& parameters, std::string what,
                          std::function<Tally(const CheckKernel&)> run) {
  const KernelSource source{
      .text = text, .file_name = name + ".cu", .entry = "check", .parameters = parameters};
  const auto compile_and_run = [source, run = std::move(run)](DeviceRef device) {
    return run({device.context.compile(source, device.id), device});
  };
  const auto jobs = [source](const jit::Destination& destination) {
    return runtime::plan_warm(
        jit::resolve_includes(
            {.text = source.text, .file_name = source.file_name, .entry = source.entry}),
        runtime::split_words(source.parameters), destination);
  };
  return {.kernel = name + (parameters.empty() ? "" : " ") + parameters,
          .what = std::move(what),
          .run = compile_and_run,
          .jobs = jobs};
}

}  // namespace wavecast::verify
