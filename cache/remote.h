#pragma once

#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "cache/entry.h"
#include "cache/fork.h"
#include "cache/redis.h"

namespace wavecast::cache {

// Reports trouble that costs time but no result. One message for each topic is enough.
using Warn = std::function<void(std::string_view topic, const std::string& message)>;

// Entries on a Redis server. A server's failure is a warning and a miss, and it is then left alone
// for a while. Thread-safe.
class Remote {
 public:
  // With a secret, entries are signed, and those that are not are refused.
  Remote(RedisUrl url, std::string secret, Warn warn, std::stop_token stop = {});

  // In the order of the keys. A key has an entry from each producer that has published one.
  // A caller that has no other way to get one asks even a server that is being left alone.
  enum class Need : uint8_t { optional, essential };
  std::vector<Entry> fetch(std::span<const Digest> keys, Need need);

  // False if it is not there afterwards.
  bool publish(const Entry& entry);

  // The right to make a key's entry. It lapses after a few seconds, since its holder may die.
  class Lease {
   public:
    Lease(Remote& remote, const Digest& key);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease();

    // False only while another has it.
    bool try_acquire();

   private:
    Remote& remote_;
    std::string name_;
    std::optional<Deadline> held_;
  };

  // Throws std::runtime_error with the reason, if the server cannot be used.
  void ping();

  [[nodiscard]] const RedisUrl& url() const { return url_; }

 private:
  struct State {
    std::mutex mutex;
    std::vector<Redis> idle;
    std::optional<Deadline> rest;
    Seconds delay{};  // of the slow answers since the last quick one
  };

  std::vector<RedisReply> exchange(const std::vector<RedisCommand>& commands);
  // Empty if the server cannot be used.
  std::vector<RedisReply> call(const std::vector<RedisCommand>& commands,
                               Need need = Need::optional);
  std::optional<RedisReply> write(const RedisCommand& command);
  void note_delay(Seconds delay);
  void leave_alone(std::string_view reason);

  RedisUrl url_;
  std::string secret_;
  Warn warn_;
  std::stop_token stop_;
  PerProcess<State> state_;
};

}  // namespace wavecast::cache
