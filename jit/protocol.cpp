#include "jit/protocol.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>

namespace wavecast::jit {
namespace {

using cache::Fields;

constexpr uint64_t kMaxMessageSize = uint64_t{1} << 30;

// Calls `step` whenever the socket is ready, until it has moved `size` bytes.
template <class Step>
bool transfer(int socket, short event, size_t size, Deadline deadline, Step step) {
  for (size_t moved = 0; moved < size;) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) return false;
    pollfd ready{.fd = socket, .events = event, .revents = 0};
    poll(&ready, 1, static_cast<int>(left.count()));
    const ssize_t count = step(moved);
    if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN)) return false;
    if (count > 0) moved += static_cast<size_t>(count);
  }
  return true;
}

bool receive_exactly(int socket, void* buffer, size_t size, Deadline deadline) {
  return transfer(socket, POLLIN, size, deadline, [&](size_t moved) {
    return recv(socket, static_cast<char*>(buffer) + moved, size - moved, MSG_DONTWAIT);
  });
}

template <class Enum>
std::string to_field(Enum value) {
  return {static_cast<char>(value)};
}

Fields nested(const std::string& field) { return cache::split_fields(field).value_or(Fields{}); }

}  // namespace

Fields Request::to_fields() const {
  return {to_field(verb),
          processor,
          source,
          cache::join_fields(flags),
          cache::join_fields(header_names),
          cache::join_fields(header_texts),
          to_field(needs_builtin_header)};
}

std::optional<Request> Request::from_fields(const Fields& fields) {
  if (fields.size() != 7 || fields[0].size() != 1) return std::nullopt;
  return Request{.verb = static_cast<Verb>(fields[0][0]),
                 .processor = fields[1],
                 .source = fields[2],
                 .flags = nested(fields[3]),
                 .header_names = nested(fields[4]),
                 .header_texts = nested(fields[5]),
                 .needs_builtin_header = fields[6] == to_field(true)};
}

Fields Reply::to_fields() const { return {to_field(outcome), log, output}; }

std::optional<Reply> Reply::from_fields(const Fields& fields) {
  if (fields.size() != 3 || fields[0].size() != 1) return std::nullopt;
  return Reply{
      .outcome = static_cast<Outcome>(fields[0][0]), .log = fields[1], .output = fields[2]};
}

bool send_message(int socket, const Fields& fields, Deadline deadline) {
  const std::string frame = cache::join_fields({cache::join_fields(fields)});
  return transfer(socket, POLLOUT, frame.size(), deadline, [&](size_t moved) {
    return send(socket, frame.data() + moved, frame.size() - moved, MSG_DONTWAIT | MSG_NOSIGNAL);
  });
}

std::optional<Fields> receive_message(int socket, Deadline deadline) {
  uint64_t size = 0;
  if (!receive_exactly(socket, &size, sizeof(size), deadline) || size > kMaxMessageSize) {
    return std::nullopt;
  }
  std::string body(size, '\0');
  if (!receive_exactly(socket, body.data(), size, deadline)) return std::nullopt;
  return cache::split_fields(body);
}

}  // namespace wavecast::jit
