#include "cache/remote/redis.h"

#include <fmt/format.h>
#include <hiredis/hiredis.h>

#include <array>
#include <cerrno>
#include <span>
#include <system_error>

#include "base/socket.h"
#include "cache/entry.h"

namespace wavecast::cache {
namespace {

[[noreturn]] void throw_connection_error(const Deadline& deadline) {
  if (errno != ETIMEDOUT) throw std::system_error(errno, std::generic_category());
  throw std::runtime_error(fmt::format("no answer in {} s", deadline.limit().count()));
}

std::string encode(const RedisCommand& command) {
  std::vector<const char*> words;
  std::vector<size_t> sizes;
  for (const std::string& word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  char* text = nullptr;
  const auto size =
      redisFormatCommandArgv(&text, static_cast<int>(words.size()), words.data(), sizes.data());
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<char, void (*)(char*)> owner(text, redisFreeCommand);
  return {text, static_cast<size_t>(size)};
}

RedisReply decode(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_ERROR) return {.error = {reply.str, reply.len}};
  RedisReply result;
  if (reply.str != nullptr) result.strings.emplace_back(reply.str, reply.len);
  for (const redisReply* element : std::span(reply.element, reply.elements)) {
    if (element->str != nullptr) result.strings.emplace_back(element->str, element->len);
  }
  return result;
}

}  // namespace

Redis::Redis(const RedisUrl& url, const Deadline& deadline)
    : socket_(connect_tcp(url.host, url.port, deadline)),
      reader_(redisReaderCreate(), redisReaderFree) {
  if (!reader_) throw std::bad_alloc();
  std::vector<RedisCommand> handshake;
  if (!url.user.empty()) {
    handshake.push_back({"AUTH", url.user, url.password});
  } else if (!url.password.empty()) {
    handshake.push_back({"AUTH", url.password});
  }
  if (url.database != 0) handshake.push_back({"SELECT", std::to_string(url.database)});
  for (const RedisReply& reply : call(handshake, deadline)) {
    if (!reply.error.empty()) throw std::runtime_error(reply.error);
  }
}

std::vector<RedisReply> Redis::call(const std::vector<RedisCommand>& commands,
                                    const Deadline& deadline) {
  std::string request;
  for (const RedisCommand& command : commands) request += encode(command);
  if (!send_all(socket_.get(), request, deadline)) throw_connection_error(deadline);
  std::vector<RedisReply> replies;
  while (replies.size() < commands.size()) replies.push_back(receive(deadline));
  last_used_ = std::chrono::steady_clock::now();
  return replies;
}

RedisReply Redis::receive(const Deadline& deadline) {
  std::array<char, 16384> buffer{};
  for (uint64_t received = 0; received <= 2 * kMaxEntrySize;) {
    void* reply = nullptr;
    if (redisReaderGetReply(reader_.get(), &reply) != REDIS_OK) {
      throw std::runtime_error("it does not answer as Redis does");
    }
    if (reply != nullptr) {
      const std::unique_ptr<void, void (*)(void*)> owner(reply, freeReplyObject);
      return decode(*static_cast<const redisReply*>(reply));
    }
    const size_t count = receive_some(socket_.get(), buffer, deadline);
    if (count == 0) throw_connection_error(deadline);
    redisReaderFeed(reader_.get(), buffer.data(), count);
    received += count;
  }
  throw std::runtime_error("its answer is too long");
}

bool Redis::is_reusable() const {
  return std::chrono::steady_clock::now() - last_used_ < Seconds(30) && !is_readable(socket_.get());
}

}  // namespace wavecast::cache
