#include "cache/remote/remote.h"

#include <fmt/format.h>

#include "cache/hmac.h"

namespace wavecast::cache {
namespace {

constexpr Seconds kBackoff{60};
constexpr std::chrono::milliseconds kLeaseDuration{10'000};

// The 1 is the version of the values' layout.
std::string remote_name(const Digest& key) { return "wavecast:1:" + key.hex(); }

}  // namespace

Remote::Remote(RedisUrl url, std::string secret, Warn warn, std::stop_token stop)
    : url_(std::move(url)),
      secret_(std::move(secret)),
      warn_(std::move(warn)),
      stop_(std::move(stop)) {}

std::vector<RedisReply> Remote::exchange(const std::vector<RedisCommand>& commands) {
  Connections& connections = connections_.get();
  const Deadline deadline(url_.timeout, stop_);
  std::optional<Redis> connection;
  {
    const std::scoped_lock lock(connections.mutex);
    std::erase_if(connections.idle, [](const Redis& idle) { return !idle.is_reusable(); });
    if (!connections.idle.empty()) {
      connection = std::move(connections.idle.back());
      connections.idle.pop_back();
    }
  }
  if (!connection) connection.emplace(url_, deadline);
  std::vector<RedisReply> replies = connection->call(commands, deadline);
  // A server may serve reads and refuse writes, but one that refuses a read is of no use.
  if (commands[0][0] == "HVALS" && !replies[0].error.empty() &&
      !replies[0].error.starts_with("WRONGTYPE")) {
    throw std::runtime_error(replies[0].error);
  }
  const std::scoped_lock lock(connections.mutex);
  connections.idle.push_back(*std::move(connection));
  return replies;
}

void Remote::back_off(std::string_view reason) {
  if (!stop_.stop_requested()) {
    warn_("remote", fmt::format("going on without {}: {}", url_.shown(), reason));
  }
  Connections& connections = connections_.get();
  const std::scoped_lock lock(connections.mutex);
  connections.backoff.emplace(kBackoff);
}

// A miss takes several round trips, so a server that always answers just inside the timeout would
// stall every miss. Consecutive slow answers that add up to the timeout count as a failure.
void Remote::note_delay(Seconds delay) {
  Connections& connections = connections_.get();
  std::unique_lock lock(connections.mutex);
  connections.delay = delay > url_.timeout / 5 ? connections.delay + delay : Seconds(0);
  if (connections.delay < url_.timeout) return;
  connections.delay = Seconds(0);
  lock.unlock();
  back_off(fmt::format("it is slow, at {:.2f} s for an answer", delay.count()));
}

std::vector<RedisReply> Remote::call(const std::vector<RedisCommand>& commands, Need need) {
  Connections& connections = connections_.get();
  if (const std::scoped_lock lock(connections.mutex);
      need == Need::optional && connections.backoff && !connections.backoff->has_passed()) {
    return {};
  }
  try {
    const auto start = std::chrono::steady_clock::now();
    std::vector<RedisReply> replies = exchange(commands);
    if (need == Need::optional) note_delay(std::chrono::steady_clock::now() - start);
    return replies;
  } catch (const std::runtime_error& error) {
    back_off(error.what());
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

// A value is the entry's HMAC, and then the entry as it is stored in a file.
std::vector<Entry> Remote::fetch(std::span<const Digest> keys, Need need) {
  std::vector<RedisCommand> commands;
  for (const Digest& key : keys) commands.push_back({"HVALS", remote_name(key)});
  std::vector<Entry> entries;
  if (commands.empty()) return entries;
  const std::vector<RedisReply> replies = call(commands, need);
  std::string problem;
  for (size_t i = 0; i < replies.size(); ++i) {
    for (const std::string_view value : replies[i].strings) {
      const std::string_view stored = value.substr(std::min(kHmacSize, value.size()));
      const std::string_view refusal = check_hmac(secret_, stored, value.substr(0, kHmacSize));
      std::optional<Entry> entry = refusal.empty() ? deserialize(stored) : std::nullopt;
      if (entry && entry->key == keys[i]) {
        entries.push_back(*std::move(entry));
      } else {
        problem = fmt::format("refusing {} on {}: {}", remote_name(keys[i]), url_.shown(),
                              refusal.empty() ? "it is damaged" : refusal);
      }
    }
  }
  // If a good entry came too, a refused one is just that of a node with another secret.
  if (entries.empty() && !problem.empty()) warn_("remote entries", problem);
  return entries;
}

// The hash field's name includes a fingerprint of the secret, so that nodes with different secrets,
// or none, never overwrite each other's entries.
bool Remote::publish(const Entry& entry) {
  const std::string stored = serialize(entry);
  const std::string field = entry.producer + ":" + to_hex(make_hmac(secret_, "").substr(0, 4));
  return write({"HSET", remote_name(entry.key), field, make_hmac(secret_, stored) + stored})
      .has_value();
}

Remote::Lease::Lease(Remote& remote, const Digest& key)
    : remote_(remote), name_(remote_name(key) + ":lease") {}

bool Remote::Lease::try_acquire() {
  const Deadline expiry(kLeaseDuration);
  const std::optional<RedisReply> reply =
      remote_.write({"SET", name_, "", "NX", "PX", std::to_string(kLeaseDuration.count())});
  if (reply && !reply->strings.empty()) expiry_ = expiry;
  return expiry_ || !reply;
}

// An expired lease is not deleted, since another node may have taken it since.
Remote::Lease::~Lease() {
  try {
    if (expiry_ && !expiry_->has_passed()) remote_.write({"DEL", name_});
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace wavecast::cache
