#pragma once

#include <string>
#include <string_view>

#include "base/deadline.h"

namespace wavecast::cache {

// redis://[[user]:password@]host[:port][/database][?timeout=seconds]
// A password may hold a bare /, ?, # or @, which the URL libraries refuse or split at.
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
