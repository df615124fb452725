// What the checks of the device library share.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "tools/verify/check.h"
#include "tools/verify/codes.h"
#include "tools/verify/device_buffer.h"

namespace wavecast::verify {

// Codes in device memory.
class DeviceCodes {
 public:
  DeviceCodes(runtime::Device& device, int bits, std::span<const uint64_t> codes)
      : bits_(bits), count_(codes.size()), buffer_(device, pack_codes(codes, bits)) {}
  DeviceCodes(runtime::Device& device, int bits, size_t count)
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

struct UserKernel {
  runtime::Function& function;
  runtime::Device& device;

  [[nodiscard]] size_t warp_size() const { return function.info().warp_size; }

  template <class... Args>
  void launch(const wavecast_grid& grid, Args... args) const {
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    function.launch(grid, std::array<wavecast_argument, sizeof...(Args)>{
                              {{static_cast<const void*>(&args), sizeof(Args)}...}});
  }
};

inline wavecast_grid blocks_of(size_t blocks, size_t threads) {
  return {.blocks = {static_cast<uint32_t>(blocks), 1, 1},
          .threads = {static_cast<uint32_t>(threads), 1, 1}};
}

// The source's kernel is called `check`.
inline Check kernel_check(const std::string& name, const std::string& text,
                          const std::string& parameters, std::string what,
                          std::function<Tally(const UserKernel&)> run) {
  const jit::UserSource source{.text = text, .file_name = name + ".cu", .entry = "check"};
  const runtime::Words words = runtime::split_words(parameters);
  return {.kernel = name + (parameters.empty() ? "" : " ") + parameters,
          .what = std::move(what),
          .run =
              [source, words, run = std::move(run)](runtime::Context& context,
                                                    runtime::Device& device) {
                return run({context.function(source, words, device.id()), device});
              },
          .jobs =
              [source, words](const jit::Destination& destination) {
                return runtime::plan_warm(jit::gather(source), words, destination);
              }};
}

}  // namespace wavecast::verify
