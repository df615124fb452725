#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cache/file.h"
#include "cache/redis_url.h"

struct redisReader;  // NOLINT(readability-identifier-naming)

namespace wavecast::cache {

using RedisCommand = std::vector<std::string>;

struct RedisReply {
  std::string error;
  std::vector<std::string> strings;  // none for nil, and one for a string or a status
};

// One connection. hiredis speaks the protocol, over a socket of ours: its own I/O raises SIGPIPE,
// and times each read alone, so that a server which trickles could hold a caller for ever.
// Failures are std::runtime_error, and end the connection's use.
class Redis {
 public:
  Redis(const RedisUrl& url, const Deadline& deadline);

  // Sends all the commands at once, and returns a reply for each.
  std::vector<RedisReply> call(const std::vector<RedisCommand>& commands, const Deadline& deadline);

  // Servers and the networks between drop connections that are idle.
  [[nodiscard]] bool is_fresh() const;

 private:
  RedisReply receive(const Deadline& deadline);

  FileDescriptor socket_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
  std::chrono::steady_clock::time_point last_used_;
};

}  // namespace wavecast::cache
