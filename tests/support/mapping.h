#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <new>
#include <span>

namespace wavecast::test {

// Zeroed memory between two guard pages, which is committed only as it is written.
class Mapping {
 public:
  explicit Mapping(size_t size)
      : size_(size),
        rounded_((size + kPage - 1) / kPage * kPage),
        base_(static_cast<uint8_t*>(mmap(nullptr, rounded_ + 2 * kPage, PROT_NONE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (mprotect(base_ + kPage, rounded_, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { munmap(base_, rounded_ + 2 * kPage); }

  // `size` bytes that touch the first guard page, or the second, so that an overrun there faults.
  [[nodiscard]] std::span<uint8_t> at_start() const { return {base_ + kPage, size_}; }
  [[nodiscard]] std::span<uint8_t> at_end() const {
    return {base_ + kPage + rounded_ - size_, size_};
  }

 private:
  static constexpr size_t kPage = 65536;
  size_t size_;
  size_t rounded_;
  uint8_t* base_;
};

}  // namespace wavecast::test
