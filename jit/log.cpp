#include "jit/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <mutex>
#include <string>

namespace wavecast::jit {
namespace {

static_assert(WAVECAST_LOG_DEBUG == SPDLOG_LEVEL_DEBUG && WAVECAST_LOG_INFO == SPDLOG_LEVEL_INFO &&
              WAVECAST_LOG_WARNING == SPDLOG_LEVEL_WARN &&
              WAVECAST_LOG_ERROR == SPDLOG_LEVEL_ERROR);

class CallbackSink final : public spdlog::sinks::base_sink<std::mutex> {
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
  return std::make_shared<spdlog::sinks::stderr_sink_mt>();
}

}  // namespace

Log::Log(int level, wavecast_log_sink sink, void* user_data)
    : logger_(std::make_shared<spdlog::logger>("wavecast", make_sink(sink, user_data))) {
  logger_->set_pattern("%n: %l: %v");
  logger_->set_level(level == WAVECAST_LOG_OFF ? spdlog::level::off
                                               : static_cast<spdlog::level::level_enum>(level));
}

void Log::debug(std::string_view message) const { logger_->debug(message); }
void Log::info(std::string_view message) const { logger_->info(message); }
void Log::warn(std::string_view message) const { logger_->warn(message); }

}  // namespace wavecast::jit
