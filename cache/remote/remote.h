#pragma once

#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "base/fork.h"
#include "cache/entry.h"
#include "cache/remote/redis.h"

namespace wavecast::cache {

// Reports a problem that slows a request but does not fail it. The receiver need show only the
// first message on each topic.
using Warn = std::function<void(std::string_view topic, const std::string& message)>;

// Entries on a Redis server. A server's failure is a warning and a miss, and starts a back-off in
// which the server is not asked. Thread-safe.
class Remote {
 public:
  // With a secret, published entries are signed, and fetched ones must be.
  Remote(RedisUrl url, std::string secret, Warn warn, std::stop_token stop = {});

  // An essential fetch, from a caller that cannot compile, ignores the back-off.
  enum class Need : uint8_t { optional, essential };
  // Returns entries in the order of `keys`: for each key, one from each compiler that published it.
  std::vector<Entry> fetch(std::span<const Digest> keys, Need need);

  // False if the server did not take the entry.
  bool publish(const Entry& entry);

  // Keeps other nodes from compiling the same key. It expires after a few seconds, since its holder
  // may die.
  class Lease {
   public:
    Lease(Remote& remote, const Digest& key);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    // False only while another node holds the lease. If the server fails, the caller may go ahead.
    bool try_acquire();

   private:
    Remote& remote_;
    std::string name_;
    std::optional<Deadline> expiry_;
  };

  // Throws std::runtime_error with the reason, if the server cannot be used.
  void ping();

  [[nodiscard]] const RedisUrl& url() const { return url_; }

 private:
  struct Connections {
    std::mutex mutex;
    std::vector<Redis> idle;
    std::optional<Deadline> backoff;
    Seconds delay{};  // the sum of the slow answers since the last quick one
  };

  std::vector<RedisReply> exchange(const std::vector<RedisCommand>& commands);
  // Empty if the server cannot be used.
  std::vector<RedisReply> call(const std::vector<RedisCommand>& commands,
                               Need need = Need::optional);
  std::optional<RedisReply> write(const RedisCommand& command);
  void note_delay(Seconds delay);
  void back_off(std::string_view reason);

  RedisUrl url_;
  std::string secret_;
  Warn warn_;
  std::stop_token stop_;
  PerProcess<Connections> connections_;
};

}  // namespace wavecast::cache
