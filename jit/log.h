#pragma once

#include <memory>
#include <string_view>

#include "wavecast/wavecast.h"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming)
}

namespace wavecast::jit {

// A handle to one context's logger. Copies share it.
class Log {
 public:
  // Without a sink, messages go to standard error.
  explicit Log(int level = WAVECAST_LOG_OFF, wavecast_log_sink sink = nullptr,
               void* user_data = nullptr);

  void debug(std::string_view message) const;
  void info(std::string_view message) const;
  void warn(std::string_view message) const;

 private:
  std::shared_ptr<spdlog::logger> logger_;
};

}  // namespace wavecast::jit
