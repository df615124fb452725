#include "base/log.h"

#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <set>
#include <string>

#include "base/fork.h"

namespace wavecast {
namespace {

static_assert(WAVECAST_LOG_DEBUG == SPDLOG_LEVEL_DEBUG && WAVECAST_LOG_INFO == SPDLOG_LEVEL_INFO &&
              WAVECAST_LOG_WARNING == SPDLOG_LEVEL_WARN &&
              WAVECAST_LOG_ERROR == SPDLOG_LEVEL_ERROR);

class CallbackSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  CallbackSink(wavecast_log_sink callback, void* user_data)
      : callback_(callback), user_data_(user_data) {}

 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    const std::string text(message.payload.data(), message.payload.size());
    callback_(user_data_, message.level, text.c_str());
  }
  void flush_() override {}

 private:
  wavecast_log_sink callback_;
  void* user_data_;
};

spdlog::sink_ptr make_sink(wavecast_log_sink callback, void* user_data) {
  if (callback != nullptr) return std::make_shared<CallbackSink>(callback, user_data);
  return std::make_shared<spdlog::sinks::stderr_sink_st>();
}

}  // namespace

// The sinks are spdlog's unlocked ones, behind our mutex, since a fork would not wait for spdlog's.
struct Log::SharedLogger {
  explicit SharedLogger(spdlog::sink_ptr sink) : logger("wavecast", std::move(sink)) {}

  void log(spdlog::level::level_enum level, std::string_view message) {
    if (!logger.should_log(level)) return;
    const std::scoped_lock lock(mutex);
    logger.log(level, message);
  }

  spdlog::logger logger;
  ForkSafe<> mutex;
  std::set<std::string> topics;
};

Log::Log(int level, wavecast_log_sink sink, void* user_data)
    : shared_(std::make_shared<SharedLogger>(make_sink(sink, user_data))) {
  shared_->logger.set_pattern("%n: %l: %v");
  shared_->logger.set_level(level == WAVECAST_LOG_OFF
                                ? spdlog::level::off
                                : static_cast<spdlog::level::level_enum>(level));
}

bool Log::has_debug() const { return shared_->logger.should_log(spdlog::level::debug); }

void Log::debug(std::string_view message) const { shared_->log(spdlog::level::debug, message); }
void Log::info(std::string_view message) const { shared_->log(spdlog::level::info, message); }
void Log::warn(std::string_view message) const { shared_->log(spdlog::level::warn, message); }

void Log::warn_once(std::string_view topic, std::string_view message) const {
  std::unique_lock lock(shared_->mutex);
  const bool is_first = shared_->topics.emplace(topic).second;
  lock.unlock();
  shared_->log(is_first ? spdlog::level::warn : spdlog::level::debug, message);
}

}  // namespace wavecast
