#include "runtime/device/race_finder.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace wavecast::runtime {
namespace {

constexpr u32 bit_of(Access access) { return 1U << static_cast<u32>(access); }
constexpr u32 kWrites = bit_of(Access::write) | bit_of(Access::atomic_write);

bool is_write(Access access) { return (bit_of(access) & kWrites) != 0; }
bool is_atomic(Access access) {
  return access == Access::atomic_read || access == Access::atomic_write;
}

std::string_view verb_for(Access access) {
  if (access == Access::atomic_write) return "atomically updates";
  return access == Access::write ? "writes" : "reads";
}

}  // namespace

RaceFinder::RaceFinder(u32 threads, u32 warp_size)
    : warp_size_(warp_size), clocks_(size_t{threads} * warp_size) {}

void RaceFinder::synchronise_lanes(u32 first_thread, u64 lanes) {
  std::array<u32, 64> latest{};
  for (u32 lane = 0; lane < warp_size_; ++lane) {
    if ((lanes >> lane & 1) == 0) continue;
    const std::span<u32> own = clock(first_thread + lane);
    ++own[lane];
    std::ranges::transform(own, latest, latest.begin(), std::ranges::max);
  }
  for (u32 lane = 0; lane < warp_size_; ++lane) {
    if ((lanes >> lane & 1) != 0) {
      std::copy_n(latest.begin(), warp_size_, clock(first_thread + lane).begin());
    }
  }
}

// Kernels often let every lane of a warp store the result of a reduction, and then read it. Such
// lanes see the same value in any order.
bool RaceFinder::stores_the_same(const Record& write, const Record& other,
                                 std::span<const Record> records) {
  const auto is_its_store = [&](const Record& record) {
    return record.thread == other.thread && record.access == Access::write &&
           record.line == write.line && record.value == write.value;
  };
  return write.access == Access::write && write.value == other.value &&
         (is_its_store(other) || std::ranges::any_of(records, is_its_store));
}

bool RaceFinder::races(const Record& earlier, const Record& later,
                       std::span<const Record> records) {
  if (earlier.thread == later.thread || (!is_write(earlier.access) && !is_write(later.access)) ||
      (is_atomic(earlier.access) && is_atomic(later.access))) {
    return false;
  }
  if (!in_one_warp(earlier, later)) return true;
  return clock(later.thread)[earlier.thread % warp_size_] <= earlier.time &&
         !stores_the_same(earlier, later, records) && !stores_the_same(later, earlier, records);
}

// Of each kind of access, keeps the latest by each lane of the first warp, and one by another warp.
// With two warps on record, a conflicting access by any thread races with one of them.
void RaceFinder::remember(History& history, const Record& record) const {
  const u32 kind = bit_of(record.access);
  if ((history.kinds_in_two_warps & kind) != 0) return;
  history.kinds |= kind;
  for (Record& other : history.records) {
    if (other.access != record.access) continue;
    if (other.thread == record.thread) {
      other = record;
      return;
    }
    if (!in_one_warp(other, record)) history.kinds_in_two_warps |= kind;
  }
  history.records.push_back(record);
}

std::optional<std::string> RaceFinder::observe(u32 thread, const MemoryEvent& event) {
  const bool is_shared = std::ranges::any_of(shared_, [&](std::span<const u8> bytes) {
    return event.address >= bytes.data() && event.address < bytes.data() + bytes.size();
  });
  if (event.access == Access::declare && !is_shared) {
    shared_.emplace_back(event.address, event.size);
  }
  if (event.access == Access::declare || !is_shared) return std::nullopt;
  for (const u8& byte : std::span(event.address, event.size)) {
    const Record now{.access = event.access,
                     .value = byte,
                     .thread = thread,
                     .time = clock(thread)[thread % warp_size_],
                     .line = event.line,
                     .file = event.file};
    History& history = history_[&byte];
    const bool has_a_write = ((history.kinds | bit_of(now.access)) & kWrites) != 0;
    for (const Record& earlier : has_a_write ? history.records : std::span<Record>()) {
      if (!races(earlier, now, history.records)) continue;
      return fmt::format(
          "thread {} {} it at {}:{}, and thread {} {} it at {}:{}, with no {} between",
          earlier.thread, verb_for(earlier.access), earlier.file, earlier.line, thread,
          verb_for(now.access), now.file, now.line,
          in_one_warp(earlier, now) ? "__syncwarp or barrier" : "barrier");
    }
    remember(history, now);
  }
  return std::nullopt;
}

}  // namespace wavecast::runtime
