#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "wavecast/lane.h"

namespace wavecast::runtime {

// Finds two accesses to a byte of one block's shared memory that nothing orders, of which one
// writes and one is not atomic. A barrier orders the whole block. Between barriers, vector clocks
// track the order that shuffles, votes and __syncwarp give the lanes of a warp.
class RaceFinder {
 public:
  RaceFinder(u32 threads, u32 warp_size);

  // Describes the race that the event completes, if there is one.
  std::optional<std::string> observe(u32 thread, const MemoryEvent& event);

  void pass_barrier() { history_.clear(); }
  void synchronise_lanes(u32 first_thread, u64 lanes);

 private:
  struct Record {
    Access access;
    u8 value;  // the byte just after the access
    u32 thread;
    u32 time;  // on that thread's own clock
    u32 line;
    const char* file;
  };

  // The accesses to one byte since the last barrier that a later one could race with.
  struct History {
    std::vector<Record> records;
    u32 kinds = 0;               // a bit for each Access among the records
    u32 kinds_in_two_warps = 0;  // the same, for those that more than one warp has made
  };

  // For each lane of the thread's warp, the time before which its accesses precede the thread's.
  std::span<u32> clock(u32 thread) {
    return std::span(clocks_).subspan(size_t{thread} * warp_size_, warp_size_);
  }
  [[nodiscard]] bool in_one_warp(const Record& a, const Record& b) const {
    return a.thread / warp_size_ == b.thread / warp_size_;
  }
  static bool stores_the_same(const Record& write, const Record& other,
                              std::span<const Record> records);
  bool races(const Record& earlier, const Record& later, std::span<const Record> records);
  void remember(History& history, const Record& record) const;

  u32 warp_size_;
  std::vector<u32> clocks_;
  std::vector<std::span<const u8>> shared_;
  std::unordered_map<const u8*, History> history_;
};

}  // namespace wavecast::runtime
