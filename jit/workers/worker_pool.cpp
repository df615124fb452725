#include "jit/workers/worker_pool.h"

#include <algorithm>
#include <condition_variable>
#include <list>
#include <system_error>
#include <thread>

namespace wavecast::jit {

using Clock = std::chrono::steady_clock;

struct WorkerPool::Workers {
  struct IdleWorker {
    CompilerKind kind;
    std::unique_ptr<Worker> worker;
    Clock::time_point until;
  };

  Workers() = default;
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers() {
    const std::scoped_lock lock(mutex);
    is_closing = true;
    closing.notify_one();
  }

  // The reaper thread, which ends workers that have been idle too long, and exits when none is
  // idle. A worker that exited by itself would stay a zombie.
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

  // Call with the mutex held. If the reaper cannot be started, a worker still exits at its own,
  // longer, idle limit.
  void park(IdleWorker worker) noexcept {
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
  std::list<IdleWorker> idle;  // the oldest first
  // Last, so that it is joined before the rest is destroyed.
  std::jthread reaper;
};

// The right to run one request, of which there are WorkerLimits::jobs, with an idle worker if there
// was one. The destructor returns the slot and the worker to the pool.
class WorkerPool::JobSlot {
 public:
  JobSlot(WorkerPool& pool, CompilerKind kind)
      : pool_(pool), workers_(pool.workers_.get()), kind_(kind) {
    std::unique_lock lock(workers_.mutex);
    workers_.slot_freed.wait(lock, [&] { return workers_.busy < pool_.limits_.jobs; });
    ++workers_.busy;
    const auto newest = std::ranges::find(workers_.idle.rbegin(), workers_.idle.rend(), kind,
                                          &Workers::IdleWorker::kind);
    if (newest == workers_.idle.rend()) return;
    worker_ = std::move(newest->worker);
    workers_.idle.erase(std::next(newest).base());
  }
  JobSlot(const JobSlot&) = delete;
  JobSlot& operator=(const JobSlot&) = delete;

  ~JobSlot() {
    const std::scoped_lock lock(workers_.mutex);
    if (worker_) {
      workers_.park(
          {.kind = kind_,
           .worker = std::move(worker_),
           .until = Clock::now() + std::chrono::ceil<Clock::duration>(pool_.limits_.idle)});
    }
    --workers_.busy;
    workers_.slot_freed.notify_one();
  }

  WorkerReply call(const Compiler& compiler, const WorkerRequest& request) {
    if (worker_ && worker_->is_ready()) {
      // A reused worker may crash because of earlier compiles, so a crash is retried on a new
      // worker. A timeout is not retried.
      const Deadline deadline(pool_.limits_.timeout, pool_.stop_);
      WorkerReply reply = call_on(std::move(worker_), request, deadline);
      if (reply.status != WorkerStatus::crashed || deadline.has_passed()) return reply;
    }
    worker_.reset();
    const Deadline deadline(pool_.limits_.timeout, pool_.stop_);
    if (deadline.is_stopped()) {
      return {.status = WorkerStatus::unavailable, .log = "it was stopped"};
    }
    return call_on(std::make_unique<Worker>(compiler, pool_.spare_scratch_, pool_.log_), request,
                   deadline);
  }

 private:
  WorkerReply call_on(std::unique_ptr<Worker> worker, const WorkerRequest& request,
                      const Deadline& deadline) {
    WorkerReply reply = worker->call(request, deadline);
    if (reply.status != WorkerStatus::crashed) worker_ = std::move(worker);
    return deadline.is_stopped()
               ? WorkerReply{.status = WorkerStatus::unavailable, .log = "it was stopped"}
               : reply;
  }

  WorkerPool& pool_;
  Workers& workers_;
  CompilerKind kind_;
  std::unique_ptr<Worker> worker_;
};

WorkerPool::WorkerPool(WorkerLimits limits, std::filesystem::path fallback_scratch, Log log,
                       std::stop_token stop)
    : limits_(limits),
      spare_scratch_(std::move(fallback_scratch)),
      log_(std::move(log)),
      stop_(std::move(stop)) {}

WorkerPool::~WorkerPool() = default;

WorkerReply WorkerPool::call(const Compiler& compiler, const WorkerRequest& request) {
  return JobSlot(*this, compiler.kind).call(compiler, request);
}

}  // namespace wavecast::jit
