#pragma once

#include <string>
#include <string_view>

#include "cache/deadline.h"

namespace wavecast::cache {

// redis://[[user]:password@]host[:port][/database][?timeout=seconds]
struct RedisUrl {
  std::string user;
  std::string password;
  std::string host;
  int port = 6379;
  int database = 0;
  Seconds timeout{2};

  // Throws std::invalid_argument. The message never quotes the text, which may hold a password.
  static RedisUrl parse(std::string_view text);

  // Without the user and password.
  [[nodiscard]] std::string shown() const;
};

}  // namespace wavecast::cache
