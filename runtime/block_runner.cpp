#include "runtime/block_runner.h"

#include <fmt/format.h>
#include <unistd.h>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstring>
#include <map>
#include <span>
#include <vector>

#include "jit/error.h"

namespace wavecast::runtime {
namespace {

namespace context = boost::context;

constexpr size_t kStackBytes = 512 * 1024;

// Boost's own come from an archive that needs static TLS, which a library that is loaded late, as
// after PyTorch, cannot have.
struct StackTraits {
  static size_t page_size() { return sysconf(_SC_PAGESIZE); }
};

// A thread that returns gives its stack to the next, so only those that wait cost memory.
class Stacks {
 public:
  Stacks() = default;
  Stacks(const Stacks&) = delete;
  Stacks& operator=(const Stacks&) = delete;
  ~Stacks() {
    for (context::stack_context& stack : all_) source_.deallocate(stack);
  }

  // What a fiber takes for an allocator.
  struct Lender {
    Stacks* stacks;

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

enum class State : uint8_t { ready, waiting, returned };

struct Thread : Lane {
  State state = State::returned;
  u64 result = 0;
  // The other side: the thread while the scheduler runs, and the scheduler while the thread does.
  // It is never destroyed, since that would unwind a stuck kernel, which has no unwind tables.
  union {
    context::fiber other;
  };

  Thread() : Lane{}, other() {}
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread() {}  // NOLINT(modernize-use-equals-default)

  void switch_sides() { other = std::move(other).resume(); }
};

u64 suspend(Lane* lane) {
  auto& thread = static_cast<Thread&>(*lane);
  thread.state = thread.request.wait == Wait::turn ? State::ready : State::waiting;
  thread.switch_sides();
  return thread.result;
}

bool same_meeting(const Lane::Request& a, const Lane::Request& b) {
  return a.wait == b.wait && a.line == b.line && a.mask == b.mask &&
         (a.file == b.file || std::strcmp(a.file, b.file) == 0);
}

std::string describe(const Lane::Request& request) {
  return request.wait == Wait::barrier
             ? fmt::format("the barrier at {}:{}", request.file, request.line)
             : fmt::format("the {} of lanes {:#x} at {}:{}",
                           request.wait == Wait::shuffle ? "shuffle" : "warp operation",
                           request.mask, request.file, request.line);
}

// The lanes that wait with lane `leader`, and those that it needs but that are elsewhere.
struct Attendance {
  u64 present = 0;
  u64 missing = 0;

  Attendance(std::span<const Thread> warp, const Thread& leader) {
    for (size_t lane = 0; lane < warp.size(); ++lane) {
      const Thread& thread = warp[lane];
      if (((leader.request.mask >> lane) & 1) == 0 || thread.state == State::returned) continue;
      const bool here =
          thread.state == State::waiting && same_meeting(thread.request, leader.request);
      (here ? present : missing) |= u64{1} << lane;
    }
  }
};

// A lane that is not there reads as zero, as on AMD GPUs.
void hold_meeting(std::span<Thread> warp, u64 present) {
  const auto attends = [&](size_t lane) {
    return lane < warp.size() && ((present >> lane) & 1) != 0;
  };
  u64 votes = 0;
  for (size_t lane = 0; lane < warp.size(); ++lane) {
    if (attends(lane) && warp[lane].request.value != 0) votes |= u64{1} << lane;
  }
  for (size_t lane = 0; lane < warp.size(); ++lane) {
    if (!attends(lane)) continue;
    const Lane::Request& request = warp[lane].request;
    const u64 read = attends(request.source) ? warp[request.source].request.value : 0;
    warp[lane].result = request.wait == Wait::vote ? votes : read;
    warp[lane].state = State::ready;
  }
}

// Completes the warp's shuffles and votes that can be, and says whether there were any.
bool hold_meetings(std::span<Thread> warp) {
  bool held = false;
  for (size_t lane = 0; lane < warp.size(); ++lane) {
    const Thread& thread = warp[lane];
    if (thread.state != State::waiting || thread.request.wait == Wait::barrier) continue;
    if (((thread.request.mask >> lane) & 1) == 0) {
      fail(WAVECAST_DEVICE_ERROR, "lane {} calls {}, but is not in that mask", lane,
           describe(thread.request));
    }
    if (const Attendance attendance(warp, thread); attendance.missing == 0) {
      hold_meeting(warp, attendance.present);
      held = true;
    }
  }
  return held;
}

// In a warp that can go no further, a shuffle that takes whoever comes goes on without the others.
// If there are two, a GPU knows from the branches which is first, and a guess here could be wrong.
bool hold_partial_meeting(std::span<Thread> warp) {
  if (std::ranges::count(warp, State::ready, &Thread::state) > 0) return false;
  const Thread* first = nullptr;
  for (const Thread& thread : warp) {
    if (thread.state != State::waiting || !thread.request.takes_whoever_comes) continue;
    if (first == nullptr) first = &thread;
    if ((thread.request.mask & first->request.mask) != 0 &&
        !same_meeting(thread.request, first->request)) {
      fail(WAVECAST_DEVICE_ERROR,
           "a warp has diverged between {} and {}, and the CPU cannot tell which is first: give "
           "the one "
           "in a branch a width, or a mask with its _sync form",
           describe(first->request), describe(thread.request));
    }
  }
  if (first != nullptr) hold_meeting(warp, Attendance(warp, *first).present);
  return first != nullptr;
}

bool release_barrier(std::span<Thread> threads) {
  const auto first = std::ranges::find(threads, State::waiting, &Thread::state);
  const bool all_there =
      first->request.wait == Wait::barrier &&
      std::ranges::all_of(threads, [&](const Thread& thread) {
        return thread.state == State::returned || same_meeting(thread.request, first->request);
      });
  for (Thread& thread : threads) {
    if (all_there && thread.state == State::waiting) thread.state = State::ready;
  }
  return all_there;
}

[[noreturn]] void report_deadlock(std::span<const Thread> threads) {
  constexpr size_t kPlacesShown = 4;
  // Each place, with its first thread and how many there are.
  std::map<std::string, std::pair<size_t, size_t>> places;
  for (size_t i = 0; i < threads.size(); ++i) {
    if (threads[i].state == State::waiting) {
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
  const Dim3 block = threads[0].block;
  fail(WAVECAST_DEVICE_ERROR,
       "deadlock: in block ({}, {}, {}) a barrier or shuffle can never complete: {}", block.x,
       block.y, block.z, fmt::join(lines, "; "));
}

}  // namespace

class BlockRunner::Scheduler {
 public:
  void run(LaneEntry entry, const GridLaunch& launch, int warp_size, Dim3 block) {
    entry_ = entry;
    arguments_ = launch.arguments;
    const Dim3 size = launch.block;
    const std::span threads = std::span(threads_).first(size.x * size.y * size.z);
    for (u32 i = 0; i < threads.size(); ++i) {
      static_cast<Lane&>(threads[i]) = {
          .thread = {i % size.x, i / size.x % size.y, i / size.x / size.y},
          .block = block,
          .block_size = size,
          .grid_size = launch.grid,
          .suspend = suspend};
      threads[i].state = State::ready;
    }
    const auto any = [&](State state) {
      return std::ranges::count(threads, state, &Thread::state) > 0;
    };
    while (any(State::ready)) {
      for (size_t first = 0; first < threads.size(); first += warp_size) {
        run_warp(threads.subspan(first, std::min<size_t>(warp_size, threads.size() - first)));
      }
      if (!any(State::ready) && any(State::waiting) && !release_barrier(threads)) {
        report_deadlock(threads);
      }
    }
  }

 private:
  // Stops when a thread gives way, since it may be waiting for another warp.
  void run_warp(std::span<Thread> warp) {
    for (bool goes_on = true; goes_on;) {
      bool gave_way = false;
      for (Thread& thread : warp) {
        if (thread.state != State::ready) continue;
        if (!thread.other) start(thread);
        thread.switch_sides();
        gave_way |= thread.state == State::ready;
      }
      goes_on = (hold_meetings(warp) || hold_partial_meeting(warp)) && !gave_way;
    }
  }

  void start(Thread& thread) {
    thread.other = context::fiber(std::allocator_arg, Stacks::Lender{&stacks_},
                                  [this, &thread](context::fiber&& scheduler) {
                                    thread.other = std::move(scheduler);
                                    entry_(arguments_, &thread);
                                    thread.state = State::returned;
                                    return std::move(thread.other);
                                  });
  }

  Stacks stacks_;
  std::array<Thread, 1024> threads_;
  LaneEntry entry_ = nullptr;
  void* const* arguments_ = nullptr;
};

BlockRunner::BlockRunner() : scheduler_(std::make_unique<Scheduler>()) {}
BlockRunner::~BlockRunner() = default;

void BlockRunner::run(LaneEntry entry, const GridLaunch& launch, int warp_size, Dim3 block) {
  scheduler_->run(entry, launch, warp_size, block);
}

}  // namespace wavecast::runtime
