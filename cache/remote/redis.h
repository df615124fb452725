#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/file.h"
#include "cache/remote/redis_url.h"

struct redisReader;  // NOLINT(readability-identifier-naming)

namespace wavecast::cache {

using RedisCommand = std::vector<std::string>;

struct RedisReply {
  std::string error;
  std::vector<std::string> strings;  // none for nil, and one for a string or a status
};

// One connection. hiredis encodes and parses, but the socket is ours: hiredis's own I/O raises
// SIGPIPE, and times each read alone, so that a server which trickles could hold a caller for ever.
// Failures are std::runtime_error, and leave the connection unusable.
class Redis {
 public:
  Redis(const RedisUrl& url, const Deadline& deadline);

  // Sends all the commands at once, and returns a reply for each.
  std::vector<RedisReply> call(const std::vector<RedisCommand>& commands, const Deadline& deadline);

  // False once the connection is closed, or has been idle so long that it may have been dropped.
  [[nodiscard]] bool is_reusable() const;

 private:
  RedisReply receive(const Deadline& deadline);

  FileDescriptor socket_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
  std::chrono::steady_clock::time_point last_used_;
};

}  // namespace wavecast::cache
