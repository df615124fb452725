#include "cache/remote.h"

#include <fmt/core.h>

#include "cache/seal.h"

namespace wavecast::cache {
namespace {

constexpr Seconds kRest{60};
constexpr std::chrono::milliseconds kLease{10'000};

// The 1 is the version of the values' layout.
std::string remote_name(const Digest& key) { return "wavecast:1:" + key.hex(); }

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

void Remote::leave_alone(std::string_view reason) {
  if (!stop_.stop_requested()) {
    warn_("remote", fmt::format("going on without {}: {}", url_.shown(), reason));
  }
  State& state = state_.get();
  const std::scoped_lock lock(state.mutex);
  state.rest.emplace(kRest);
}

// A miss takes several exchanges, so answers that each come just in time must not add up for ever.
void Remote::note_delay(Seconds delay) {
  State& state = state_.get();
  std::unique_lock lock(state.mutex);
  state.delay = delay > url_.timeout / 5 ? state.delay + delay : Seconds(0);
  if (state.delay < url_.timeout) return;
  state.delay = Seconds(0);
  lock.unlock();
  leave_alone(fmt::format("it is slow, at {:.2f} s for an answer", delay.count()));
}

std::vector<RedisReply> Remote::call(const std::vector<RedisCommand>& commands, Need need) {
  State& state = state_.get();
  if (const std::scoped_lock lock(state.mutex);
      need == Need::optional && state.rest && !state.rest->has_passed()) {
    return {};
  }
  try {
    const auto start = std::chrono::steady_clock::now();
    std::vector<RedisReply> replies = exchange(commands);
    if (need == Need::optional) note_delay(std::chrono::steady_clock::now() - start);
    return replies;
  } catch (const std::runtime_error& error) {
    leave_alone(error.what());
    return {};
  }
}

std::optional<RedisReply> Remote::write(const RedisCommand& command) {
  std::vector<RedisReply> replies = call({command});
  if (replies.empty()) return std::nullopt;
  if (replies[0].error.empty()) return std::move(replies[0]);
  warn_("remote writes",
        fmt::format("cannot share kernels on {}: {}", url_.shown(), replies[0].error));
  return std::nullopt;
}

void Remote::ping() { exchange({{"HVALS", remote_name({})}}); }

// A value is the seal, and then the entry as it is in a file.
std::vector<Entry> Remote::fetch(std::span<const Digest> keys, Need need) {
  std::vector<RedisCommand> commands;
  for (const Digest& key : keys) commands.push_back({"HVALS", remote_name(key)});
  std::vector<Entry> entries;
  if (commands.empty()) return entries;
  const std::vector<RedisReply> replies = call(commands, need);
  std::string complaint;
  for (size_t i = 0; i < replies.size(); ++i) {
    for (const std::string_view value : replies[i].strings) {
      const std::string_view stored = value.substr(std::min(kSealSize, value.size()));
      const std::string_view refusal = check_seal(secret_, stored, value.substr(0, kSealSize));
      std::optional<Entry> entry = refusal.empty() ? deserialize(stored) : std::nullopt;
      if (entry && entry->key == keys[i]) {
        entries.push_back(*std::move(entry));
      } else {
        complaint = fmt::format("refusing {} on {}: {}", remote_name(keys[i]), url_.shown(),
                                refusal.empty() ? "it is damaged" : refusal);
      }
    }
  }
  // Beside a good one, it is only what a node with another key has left.
  if (entries.empty() && !complaint.empty()) warn_("remote entries", complaint);
  return entries;
}

// The field's name tells secrets apart, so that a node with another, or none, replaces nothing.
bool Remote::publish(const Entry& entry) {
  const std::string stored = serialize(entry);
  const std::string field = entry.producer + ":" + to_hex(make_seal(secret_, "").substr(0, 4));
  return write({"HSET", remote_name(entry.key), field, make_seal(secret_, stored) + stored})
      .has_value();
}

Remote::Lease::Lease(Remote& remote, const Digest& key)
    : remote_(remote), name_(remote_name(key) + ":lease") {}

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
