#include "cache/remote.h"

#include <fmt/core.h>

#include "cache/seal.h"

namespace wavecast::cache {
namespace {

constexpr Seconds kRest{60};
constexpr std::chrono::milliseconds kLease{10'000};

// The 1 is the version of the values' layout.
std::string name_of(const Digest& key) { return "wavecast:1:" + key.hex(); }

}  // namespace

Remote::Remote(RedisUrl url, std::string secret, Warn warn, std::stop_token stop)
    : url_(std::move(url)),
      secret_(std::move(secret)),
      warn_(std::move(warn)),
      stop_(std::move(stop)) {}

std::vector<RedisReply> Remote::exchange(const std::vector<RedisCommand>& commands) {
  State& state = state_.get();
  const Deadline deadline(url_.timeout, stop_);
  std::optional<Redis> connection;
  {
    const std::scoped_lock lock(state.mutex);
    std::erase_if(state.idle, [](const Redis& idle) { return !idle.is_fresh(); });
    if (!state.idle.empty()) {
      connection = std::move(state.idle.back());
      state.idle.pop_back();
    }
  }
  if (!connection) connection.emplace(url_, deadline);
  std::vector<RedisReply> replies = connection->call(commands, deadline);
  // A server may serve reads and refuse writes, but one that refuses a read is of no use.
  if (commands[0][0] == "HVALS" && !replies[0].error.empty() &&
      !replies[0].error.starts_with("WRONGTYPE")) {
    throw std::runtime_error(replies[0].error);
  }
  const std::scoped_lock lock(state.mutex);
  state.idle.push_back(*std::move(connection));
  return replies;
}

std::vector<RedisReply> Remote::call(const std::vector<RedisCommand>& commands) {
  State& state = state_.get();
  if (const std::scoped_lock lock(state.mutex); state.rest && !state.rest->has_passed()) return {};
  try {
    return exchange(commands);
  } catch (const std::runtime_error& error) {
    if (!stop_.stop_requested()) {
      warn_("remote", fmt::format("going on without {}: {}", url_.shown(), error.what()));
    }
  }
  const std::scoped_lock lock(state.mutex);
  state.rest.emplace(kRest);
  return {};
}

std::optional<RedisReply> Remote::write(const RedisCommand& command) {
  std::vector<RedisReply> replies = call({command});
  if (replies.empty()) return std::nullopt;
  if (replies[0].error.empty()) return std::move(replies[0]);
  warn_("remote writes",
        fmt::format("cannot share kernels on {}: {}", url_.shown(), replies[0].error));
  return std::nullopt;
}

void Remote::ping() { exchange({{"HVALS", name_of({})}}); }

// A value is the seal, and then the entry as it is in a file.
std::optional<Entry> Remote::open(const Digest& key, std::string_view value) {
  const std::string_view stored = value.substr(std::min(kSealSize, value.size()));
  std::string_view refusal = check_seal(secret_, stored, value.substr(0, kSealSize));
  if (refusal.empty()) {
    if (std::optional<Entry> entry = deserialize(stored); entry && entry->key == key) return entry;
    refusal = "it is damaged";
  }
  warn_("remote entries",
        fmt::format("refusing {} on {}: {}", name_of(key), url_.shown(), refusal));
  return std::nullopt;
}

std::vector<Entry> Remote::fetch(std::span<const Digest> keys) {
  std::vector<RedisCommand> commands;
  for (const Digest& key : keys) commands.push_back({"HVALS", name_of(key)});
  std::vector<Entry> entries;
  if (commands.empty()) return entries;
  const std::vector<RedisReply> replies = call(commands);
  for (size_t i = 0; i < replies.size(); ++i) {
    for (const std::string& value : replies[i].strings) {
      if (std::optional<Entry> entry = open(keys[i], value)) entries.push_back(*std::move(entry));
    }
  }
  return entries;
}

bool Remote::publish(const Entry& entry) {
  const std::string stored = serialize(entry);
  return write({"HSET", name_of(entry.key), entry.producer, make_seal(secret_, stored) + stored})
      .has_value();
}

Remote::Lease::Lease(Remote& remote, const Digest& key)
    : remote_(remote), name_(name_of(key) + ":lease") {}

bool Remote::Lease::try_acquire() {
  const Deadline term(kLease);
  const std::optional<RedisReply> reply =
      remote_.write({"SET", name_, "", "NX", "PX", std::to_string(kLease.count())});
  if (reply && !reply->strings.empty()) held_ = term;
  return held_ || !reply;
}

// Once it has lapsed, the name may be another's.
Remote::Lease::~Lease() {
  try {
    if (held_ && !held_->has_passed()) remote_.write({"DEL", name_});
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace wavecast::cache
