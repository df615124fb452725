#include "jit/worker_pool.h"

namespace wavecast::jit {

// One of the pool's slots, with an idle worker if there was one. Both go back at the end.
class WorkerPool::Lease {
 public:
  Lease(WorkerPool& pool, CompilerKind kind)
      : pool_(pool), idle_(pool.idle_.at(static_cast<size_t>(kind))) {
    std::unique_lock lock(pool_.mutex_);
    pool_.slot_freed_.wait(lock, [&] { return pool_.free_slots_ > 0; });
    --pool_.free_slots_;
    std::erase_if(idle_, [](const auto& idle) { return !idle->is_ours(); });
    if (!idle_.empty()) {
      worker_ = std::move(idle_.back());
      idle_.pop_back();
    }
  }
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ~Lease() {
    const std::scoped_lock lock(pool_.mutex_);
    if (worker_) idle_.push_back(std::move(worker_));
    ++pool_.free_slots_;
    pool_.slot_freed_.notify_one();
  }

  [[nodiscard]] bool has_worker() const { return worker_ != nullptr; }

  Reply call(const Compiler& compiler, const Request& request) {
    std::unique_ptr<Worker> worker =
        worker_ ? std::move(worker_) : std::make_unique<Worker>(compiler);
    Reply reply = worker->call(request, pool_.timeout_);
    if (reply.outcome != Outcome::crashed) worker_ = std::move(worker);
    return reply;
  }

 private:
  WorkerPool& pool_;
  std::vector<std::unique_ptr<Worker>>& idle_;
  std::unique_ptr<Worker> worker_;
};

Reply WorkerPool::call(const Compiler& compiler, const Request& request) {
  Lease lease(*this, compiler.kind);
  if (lease.has_worker()) {
    // It may have left while it was idle, so its death says nothing about this request.
    Reply reply = lease.call(compiler, request);
    if (reply.outcome != Outcome::crashed) return reply;
  }
  return lease.call(compiler, request);
}

}  // namespace wavecast::jit
