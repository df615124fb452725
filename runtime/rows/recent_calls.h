// Caches the schedules of a kernel's last few calls. A call with the same shapes, strides and
// alignments as a cached one skips the checks and the scheduling, and only updates the addresses.
#pragma once

#include <atomic>

#include "runtime/kernel.h"
#include "runtime/rows/schedule.h"
#include "runtime/tensor/overlap.h"

namespace wavecast::runtime::rows {

class RecentCalls final : public EngineState {
 public:
  // For std::unique_lock. A thread that finds the cache in use schedules its call from scratch.
  bool try_lock() { return !in_use_.exchange(true, std::memory_order_acquire); }
  void unlock() { in_use_.store(false, std::memory_order_release); }

  // Returns a cached schedule, updated to the call's addresses, or null if none matches.
  Schedule* find(const Signature& signature, const wavecast_launch_args& given);

  // Caches the schedule of the call that `find` just missed, whose tensors have passed the checks.
  void add(const Signature& signature, const wavecast_launch_args& given, const Schedule& schedule);

 private:
  // Each input, each output, and the workspace.
  static constexpr size_t kMaxBuffers = kMaxOperands + 1;

  // All of a call's arguments that a schedule depends on, which excludes scalars and the stream.
  struct CallLayout {
    std::array<int64_t, 96> words{};  // the cache key, with only the low bits of addresses
    size_t word_count = 0;            // 0 if the call cannot be cached
    std::array<int64_t, kMaxBuffers> addresses{};
    size_t buffer_count = 0;

    void read(const wavecast_launch_args& given);
    [[nodiscard]] bool matches(const CallLayout& other) const;
  };

  struct CachedCall {
    CallLayout layout;
    std::array<ByteRange, kMaxBuffers> extents{};  // relative to each buffer's address
    Schedule schedule;

    [[nodiscard]] bool overlaps_as_before(const CallLayout& now, size_t inputs) const;
    void move_to(const CallLayout& now, const Signature& signature);
  };

  std::atomic<bool> in_use_ = false;
  CallLayout current_;
  std::array<CachedCall, 4> cached_;
  size_t added_ = 0;
};

}  // namespace wavecast::runtime::rows
