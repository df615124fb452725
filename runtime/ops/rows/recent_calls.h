// The schedules of a kernel's last few calls. Another call that is laid out as one of them needs
// neither their checks nor a schedule of its own, only new addresses.
#pragma once

#include <atomic>

#include "runtime/kernel.h"
#include "runtime/ops/rows/schedule.h"
#include "runtime/overlap.h"

namespace wavecast::runtime::rows {

class RecentCalls final : public OpState {
 public:
  // For std::unique_lock. A thread that finds them in use does without.
  bool try_lock() { return !in_use_.exchange(true, std::memory_order_acquire); }
  void unlock() { in_use_.store(false, std::memory_order_release); }

  // Null if none serves.
  Schedule* find(const Signature& ports, const wavecast_launch_args& given);

  // Its tensors are checked, and are those that `find` was last asked for.
  void add(const Signature& ports, const wavecast_launch_args& given, const Schedule& schedule);

 private:
  // Each input, each output, and the workspace.
  static constexpr size_t kMostBuffers = kMostOperands + 1;

  // A call's arguments, but for its scalars and stream.
  struct Layout {
    std::array<int64_t, 96> words{};  // with only the low bits of addresses
    size_t word_count = 0;            // 0 if they do not fit
    std::array<int64_t, kMostBuffers> addresses{};
    size_t buffer_count = 0;

    void read(const wavecast_launch_args& given);
    [[nodiscard]] bool matches(const Layout& other) const;
  };

  struct Remembered {
    Layout layout;
    std::array<Extent, kMostBuffers> extents{};  // from each address
    Schedule schedule;

    [[nodiscard]] bool overlaps_as_before(const Layout& now, size_t inputs) const;
    void move_to(const Layout& now, const Signature& ports);
  };

  std::atomic<bool> in_use_ = false;
  Layout current_;
  std::array<Remembered, 4> remembered_;
  size_t added_ = 0;
};

}  // namespace wavecast::runtime::rows
