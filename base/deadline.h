#pragma once

#include <algorithm>
#include <chrono>
#include <stop_token>
#include <thread>
#include <utility>

namespace wavecast {

using Seconds = std::chrono::duration<double>;

// When a wait must end: `limit` after construction, or sooner if a stop is requested.
class Deadline {
 public:
  explicit Deadline(Seconds limit, std::stop_token stop = {})
      : limit_(limit), stop_(std::move(stop)) {}

  [[nodiscard]] Seconds limit() const { return limit_; }
  [[nodiscard]] Seconds elapsed() const { return std::chrono::steady_clock::now() - start_; }
  [[nodiscard]] bool is_stopped() const { return stop_.stop_requested(); }
  [[nodiscard]] bool has_passed() const { return is_stopped() || elapsed() >= limit_; }

  // The timeout for one blocking call: short enough that a stop request is noticed soon.
  [[nodiscard]] std::chrono::milliseconds poll_timeout() const {
    return std::chrono::ceil<std::chrono::milliseconds>(
        std::clamp(limit_ - elapsed(), Seconds(0), Seconds(0.1)));
  }

  // Sleeps between two tries, longer as the wait grows. False once the deadline has passed.
  [[nodiscard]] bool pause() const {
    if (has_passed()) return false;
    std::this_thread::sleep_for(std::min<Seconds>(Seconds(0.002) + elapsed() / 16, poll_timeout()));
    return true;
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Seconds limit_;
  std::stop_token stop_;
};

}  // namespace wavecast
