#include "jit/worker_pool.h"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <system_error>
#include <thread>

namespace wavecast::jit {

using Clock = std::chrono::steady_clock;

struct WorkerPool::State {
  struct Idle {
    CompilerKind kind;
    std::unique_ptr<Worker> worker;
    Clock::time_point until;
  };

  State() = default;
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    const std::scoped_lock lock(mutex);
    is_closing = true;
    closing.notify_one();
  }

  // A worker that left by itself would stay a zombie, so a thread ends it, and then ends too.
  void reap() {
    std::unique_lock lock(mutex);
    while (!is_closing && !idle.empty()) {
      if (const Clock::time_point until = idle.front().until; Clock::now() < until) {
        closing.wait_until(lock, until);
      } else {
        idle.pop_front();
      }
    }
    is_reaping = false;
  }

  // With the mutex held. If there is no thread to be had, workers have a limit of their own.
  void park(Idle worker) noexcept {
    try {
      idle.push_back(std::move(worker));
      if (!is_reaping) reaper = std::jthread([this] { reap(); });
      is_reaping = true;
    } catch (const std::exception&) {
      return;
    }
  }

  std::mutex mutex;
  std::condition_variable slot_freed;
  std::condition_variable closing;
  int busy = 0;
  bool is_reaping = false;
  bool is_closing = false;
  std::list<Idle> idle;  // the oldest first
  // Last, so that it is joined before the rest is destroyed.
  std::jthread reaper;
};

// One of the pool's slots, with an idle worker if there was one. Both go back at the end.
class WorkerPool::Lease {
 public:
  Lease(WorkerPool& pool, CompilerKind kind) : pool_(pool), state_(pool.state_.get()), kind_(kind) {
    std::unique_lock lock(state_.mutex);
    state_.slot_freed.wait(lock, [&] { return state_.busy < pool_.limits_.jobs; });
    ++state_.busy;
    const auto newest =
        std::ranges::find(state_.idle.rbegin(), state_.idle.rend(), kind, &State::Idle::kind);
    if (newest == state_.idle.rend()) return;
    worker_ = std::move(newest->worker);
    state_.idle.erase(std::next(newest).base());
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ~Lease() {
    const std::scoped_lock lock(state_.mutex);
    if (worker_) {
      state_.park({.kind = kind_,
                   .worker = std::move(worker_),
                   .until = Clock::now() + std::chrono::ceil<Clock::duration>(pool_.limits_.idle)});
    }
    --state_.busy;
    state_.slot_freed.notify_one();
  }

  Reply call(const Compiler& compiler, const Request& request) {
    if (worker_ && worker_->is_ready()) {
      // Its death may be due to all that it did before, so a new one gets a try. A hang does not.
      const cache::Deadline deadline(pool_.limits_.timeout, pool_.stop_);
      Reply reply = call_on(std::move(worker_), request, deadline);
      if (reply.outcome != Outcome::crashed || deadline.has_passed()) return reply;
    }
    worker_.reset();
    const cache::Deadline deadline(pool_.limits_.timeout, pool_.stop_);
    if (deadline.is_stopped()) return {.outcome = Outcome::unavailable, .log = "it was stopped"};
    return call_on(std::make_unique<Worker>(compiler, pool_.spare_scratch_, pool_.log_), request,
                   deadline);
  }

 private:
  Reply call_on(std::unique_ptr<Worker> worker, const Request& request,
                const cache::Deadline& deadline) {
    Reply reply = worker->call(request, deadline);
    if (reply.outcome != Outcome::crashed) worker_ = std::move(worker);
    return deadline.is_stopped() ? Reply{.outcome = Outcome::unavailable, .log = "it was stopped"}
                                 : reply;
  }

  WorkerPool& pool_;
  State& state_;
  CompilerKind kind_;
  std::unique_ptr<Worker> worker_;
};

WorkerPool::WorkerPool(WorkerLimits limits, std::filesystem::path spare_scratch, Log log,
                       std::stop_token stop)
    : limits_(limits),
      spare_scratch_(std::move(spare_scratch)),
      log_(std::move(log)),
      stop_(std::move(stop)) {}

WorkerPool::~WorkerPool() = default;

Reply WorkerPool::call(const Compiler& compiler, const Request& request) {
  return Lease(*this, compiler.kind).call(compiler, request);
}

}  // namespace wavecast::jit
