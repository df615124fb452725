#include "runtime/device/block_runner.h"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "base/error.h"
#include "runtime/device/race_finder.h"

namespace wavecast::runtime {
namespace {

namespace context = boost::context;

constexpr size_t kStackBytes = 512 * 1024;

// Replaces Boost's stack_traits, whose static library needs static TLS. A library that is loaded
// late with dlopen, as after PyTorch, cannot get any.
struct StackTraits {
  static size_t page_size() { return sysconf(_SC_PAGESIZE); }
};

// A GPU thread that returns passes its stack to the next, so only waiting threads cost memory.
class StackPool {
 public:
  StackPool() = default;
  StackPool(const StackPool&) = delete;
  StackPool& operator=(const StackPool&) = delete;
  ~StackPool() {
    for (context::stack_context& stack : all_) source_.deallocate(stack);
  }

  // The pool as a Boost.Context StackAllocator.
  struct StackAllocator {
    StackPool* stacks;

    [[nodiscard]] context::stack_context allocate() const { return stacks->take(); }
    void deallocate(const context::stack_context& stack) const noexcept {
      stacks->free_.push_back(stack);
    }
  };

 private:
  context::stack_context take() {
    if (free_.empty()) {
      all_.reserve(1024);
      free_.reserve(1024);
      return all_.emplace_back(source_.allocate());
    }
    const context::stack_context stack = free_.back();
    free_.pop_back();
    return stack;
  }

  context::basic_protected_fixedsize_stack<StackTraits> source_{kStackBytes};
  std::vector<context::stack_context> all_;
  std::vector<context::stack_context> free_;
};

enum class FiberState : uint8_t { ready, waiting, returned };

// What the threads of the running block have in common.
struct BlockState {
  u32 threads = 0;
  u32 warp_size = 0;
  std::optional<RaceFinder> races;  // made when a kernel first reports an access
  std::string failure;              // why a thread has ended the launch
};

struct FiberThread : Lane {
  BlockState* block_state = nullptr;
  u32 index = 0;  // in the block
  FiberState state = FiberState::returned;
  u64 result = 0;
  // The suspended context: the GPU thread's while the scheduler runs, and the scheduler's while the
  // GPU thread runs. The union keeps the fiber from being destroyed, which would unwind a
  // deadlocked kernel that has no unwind tables.
  union {
    context::fiber suspended;
  };

  FiberThread() : Lane{}, suspended() {}
  FiberThread(const FiberThread&) = delete;
  FiberThread& operator=(const FiberThread&) = delete;
  ~FiberThread() {}  // NOLINT(modernize-use-equals-default)

  void switch_context() { suspended = std::move(suspended).resume(); }
};

std::string describe(Dim3 block) {
  return fmt::format("block ({}, {}, {})", block.x, block.y, block.z);
}

// A kernel has no unwind tables, so the functions that it calls leave it to the scheduler to throw.
u64 suspend(Lane* lane) {
  auto& thread = static_cast<FiberThread&>(*lane);
  if (thread.request.wait == Wait::failure) {
    const std::string what = thread.failure == nullptr
                                 ? "the kernel traps"
                                 : fmt::format("the assertion '{}' fails", thread.failure);
    thread.block_state->failure =
        fmt::format("{} at {}:{}, in thread {} of {}", what, thread.request.file,
                    thread.request.line, thread.index, describe(thread.block));
  }
  thread.state = thread.request.wait == Wait::turn ? FiberState::ready : FiberState::waiting;
  thread.switch_context();
  return thread.result;
}

void observe(Lane* lane, const MemoryEvent& event) {
  auto& thread = static_cast<FiberThread&>(*lane);
  BlockState& state = *thread.block_state;
  if (!state.races) state.races.emplace(state.threads, state.warp_size);
  if (const std::optional<std::string> race = state.races->observe(thread.index, event)) {
    state.failure = fmt::format("a race on shared memory in {}: {}", describe(thread.block), *race);
  }
  if (!state.failure.empty()) thread.switch_context();
}

// Flushes, so that the text is not lost if the kernel then crashes the process.
int print_for_kernel(const char* format, ...) {  // NOLINT(modernize-avoid-variadic-functions)
  va_list arguments;
  va_start(arguments, format);
  const int written = std::vprintf(format, arguments);
  va_end(arguments);
  std::fflush(stdout);
  return written;
}

// True if two lanes wait at the same barrier, shuffle or vote, with the same mask.
bool same_sync_point(const Lane::WaitRequest& a, const Lane::WaitRequest& b) {
  return a.wait == b.wait && a.line == b.line && a.mask == b.mask &&
         (a.file == b.file || std::strcmp(a.file, b.file) == 0);
}

std::string describe(const Lane::WaitRequest& request) {
  return request.wait == Wait::barrier
             ? fmt::format("the barrier at {}:{}", request.file, request.line)
             : fmt::format("the {} of lanes {:#x} at {}:{}",
                           request.wait == Wait::shuffle ? "shuffle" : "warp operation",
                           request.mask, request.file, request.line);
}

// Of the live lanes in the leader's mask, those that have reached its shuffle or vote, and those
// that have not.
struct Participants {
  u64 present = 0;
  u64 missing = 0;

  Participants(std::span<const FiberThread> warp, const FiberThread& leader) {
    for (size_t lane = 0; lane < warp.size(); ++lane) {
      const FiberThread& thread = warp[lane];
      if (((leader.request.mask >> lane) & 1) == 0 || thread.state == FiberState::returned) {
        continue;
      }
      const bool here =
          thread.state == FiberState::waiting && same_sync_point(thread.request, leader.request);
      (here ? present : missing) |= u64{1} << lane;
    }
  }
};

// Gives each lane in `present` the result of its shuffle or vote. A shuffle from an absent lane
// reads zero, as on AMD GPUs.
void complete_warp_op(std::span<FiberThread> warp, u64 present) {
  const auto takes_part = [&](size_t lane) {
    return lane < warp.size() && ((present >> lane) & 1) != 0;
  };
  u64 votes = 0;
  for (size_t lane = 0; lane < warp.size(); ++lane) {
    if (takes_part(lane) && warp[lane].request.value != 0) votes |= u64{1} << lane;
  }
  for (size_t lane = 0; lane < warp.size(); ++lane) {
    if (!takes_part(lane)) continue;
    const Lane::WaitRequest& request = warp[lane].request;
    const u64 read = takes_part(request.source) ? warp[request.source].request.value : 0;
    warp[lane].result = request.wait == Wait::vote ? votes : read;
    warp[lane].state = FiberState::ready;
  }
  if (auto& races = warp[0].block_state->races) races->synchronise_lanes(warp[0].index, present);
}

// Completes each shuffle or vote that all its lanes have reached. Returns whether there was one.
bool complete_warp_ops(std::span<FiberThread> warp) {
  bool completed = false;
  for (size_t lane = 0; lane < warp.size(); ++lane) {
    const FiberThread& thread = warp[lane];
    if (thread.state != FiberState::waiting || thread.request.wait == Wait::barrier) continue;
    if (((thread.request.mask >> lane) & 1) == 0) {
      fail(WAVECAST_DEVICE_ERROR, "lane {} calls {}, but is not in that mask", lane,
           describe(thread.request));
    }
    if (const Participants participants(warp, thread); participants.missing == 0) {
      complete_warp_op(warp, participants.present);
      completed = true;
    }
  }
  return completed;
}

// Once no lane of the warp can run, completes a shuffle that needs only the active lanes, such as
// HIP's __shfl. Two such shuffles with overlapping masks are an error: a GPU orders them by the
// control flow, which is not known here. Returns whether a shuffle was completed.
bool complete_partial_warp_op(std::span<FiberThread> warp) {
  if (std::ranges::count(warp, FiberState::ready, &FiberThread::state) > 0) return false;
  const FiberThread* first = nullptr;
  for (const FiberThread& thread : warp) {
    if (thread.state != FiberState::waiting || !thread.request.active_lanes_only) continue;
    if (first == nullptr) first = &thread;
    if ((thread.request.mask & first->request.mask) != 0 &&
        !same_sync_point(thread.request, first->request)) {
      fail(WAVECAST_DEVICE_ERROR,
           "a warp has diverged between {} and {}, and the CPU cannot tell which is first: give "
           "the one in a branch a width, or a mask with its _sync form",
           describe(first->request), describe(thread.request));
    }
  }
  if (first != nullptr) complete_warp_op(warp, Participants(warp, *first).present);
  return first != nullptr;
}

// Releases the block if every live thread waits at the same barrier, and returns whether so.
bool release_barrier(std::span<FiberThread> threads) {
  const auto first = std::ranges::find(threads, FiberState::waiting, &FiberThread::state);
  const bool all_there = first->request.wait == Wait::barrier &&
                         std::ranges::all_of(threads, [&](const FiberThread& thread) {
                           return thread.state == FiberState::returned ||
                                  same_sync_point(thread.request, first->request);
                         });
  for (FiberThread& thread : threads) {
    if (all_there && thread.state == FiberState::waiting) thread.state = FiberState::ready;
  }
  if (auto& races = first->block_state->races; races && all_there) races->pass_barrier();
  return all_there;
}

[[noreturn]] void report_deadlock(std::span<const FiberThread> threads) {
  constexpr size_t kPlacesShown = 4;
  // For each place where threads wait: the first such thread, and their number.
  std::map<std::string, std::pair<size_t, size_t>> places;
  for (size_t i = 0; i < threads.size(); ++i) {
    if (threads[i].state == FiberState::waiting) {
      ++places.try_emplace(describe(threads[i].request), i, 0).first->second.second;
    }
  }
  std::vector<std::string> lines;
  for (const auto& [place, who] : places) {
    if (lines.size() == kPlacesShown) break;
    lines.push_back(who.second == 1 ? fmt::format("thread {} waits at {}", who.first, place)
                                    : fmt::format("thread {} and {} more wait at {}", who.first,
                                                  who.second - 1, place));
  }
  fail(WAVECAST_DEVICE_ERROR, "deadlock: in {} a barrier or shuffle can never complete: {}",
       describe(threads[0].block), fmt::join(lines, "; "));
}

}  // namespace

class BlockRunner::Scheduler {
 public:
  void run(LaneEntry entry, const GridLaunch& launch, int warp_size, Dim3 block) {
    entry_ = entry;
    arguments_ = launch.arguments;
    const Dim3 size = launch.block;
    const std::span threads = std::span(threads_).first(size.x * size.y * size.z);
    state_ = {.threads = static_cast<u32>(threads.size()),
              .warp_size = static_cast<u32>(warp_size)};
    for (u32 i = 0; i < threads.size(); ++i) {
      static_cast<Lane&>(threads[i]) = {
          .thread = {i % size.x, i / size.x % size.y, i / size.x / size.y},
          .block = block,
          .block_size = size,
          .grid_size = launch.grid,
          .suspend = suspend,
          .observe = observe,
          .print = print_for_kernel};
      threads[i].block_state = &state_;
      threads[i].index = i;
      threads[i].state = FiberState::ready;
    }
    const auto any = [&](FiberState state) {
      return std::ranges::count(threads, state, &FiberThread::state) > 0;
    };
    while (any(FiberState::ready)) {
      for (size_t first = 0; first < threads.size(); first += warp_size) {
        run_warp(threads.subspan(first, std::min<size_t>(warp_size, threads.size() - first)));
      }
      if (!any(FiberState::ready) && any(FiberState::waiting) && !release_barrier(threads)) {
        report_deadlock(threads);
      }
    }
  }

 private:
  // Runs the warp until it is blocked. Also stops when a thread yields, since that thread may be
  // spinning on a value that another warp writes.
  void run_warp(std::span<FiberThread> warp) {
    for (bool goes_on = true; goes_on;) {
      bool yielded = false;
      for (FiberThread& thread : warp) {
        if (thread.state != FiberState::ready) continue;
        if (!thread.suspended) start(thread);
        thread.switch_context();
        if (!state_.failure.empty()) throw Error(WAVECAST_DEVICE_ERROR, state_.failure);
        yielded |= thread.state == FiberState::ready;
      }
      goes_on = (complete_warp_ops(warp) || complete_partial_warp_op(warp)) && !yielded;
    }
  }

  void start(FiberThread& thread) {
    thread.suspended = context::fiber(std::allocator_arg, StackPool::StackAllocator{&stacks_},
                                      [this, &thread](context::fiber&& scheduler) {
                                        thread.suspended = std::move(scheduler);
                                        entry_(arguments_, &thread);
                                        thread.state = FiberState::returned;
                                        return std::move(thread.suspended);
                                      });
  }

  StackPool stacks_;
  BlockState state_;
  std::array<FiberThread, 1024> threads_;
  LaneEntry entry_ = nullptr;
  void* const* arguments_ = nullptr;
};

BlockRunner::BlockRunner() : scheduler_(std::make_unique<Scheduler>()) {}
BlockRunner::~BlockRunner() = default;

void BlockRunner::run(LaneEntry entry, const GridLaunch& launch, int warp_size, Dim3 block) {
  scheduler_->run(entry, launch, warp_size, block);
}

}  // namespace wavecast::runtime
