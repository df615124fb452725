#pragma once

#include <memory>
#include <string_view>

#include "wavecast/wavecast.h"

namespace wavecast {

// A handle to one context's logger. Copies share it.
class Log {
 public:
  // Without a sink, messages go to standard error.
  explicit Log(int level = WAVECAST_LOG_OFF, wavecast_log_sink sink = nullptr,
               void* user_data = nullptr);

  [[nodiscard]] bool has_debug() const;

  void debug(std::string_view message) const;
  void info(std::string_view message) const;
  void warn(std::string_view message) const;
  // The first message on a topic is a warning, and later ones are logged at the debug level.
  void warn_once(std::string_view topic, std::string_view message) const;

 private:
  struct SharedLogger;
  std::shared_ptr<SharedLogger> shared_;
};

}  // namespace wavecast
