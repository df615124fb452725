#include "jit/workers/protocol.h"

#include "base/socket.h"

namespace wavecast::jit {
namespace {

constexpr uint64_t kMaxMessageSize = uint64_t{1} << 30;

bool receive_exactly(int socket, std::span<char> buffer, const Deadline& deadline) {
  while (!buffer.empty()) {
    const size_t count = receive_some(socket, buffer, deadline);
    if (count == 0) return false;
    buffer = buffer.subspan(count);
  }
  return true;
}

template <class Enum>
std::string to_field(Enum value) {
  return {static_cast<char>(value)};
}

Fields nested(const std::string& field) { return split_fields(field).value_or(Fields{}); }

}  // namespace

Fields WorkerRequest::to_fields() const {
  return {to_field(command),
          processor,
          source,
          join_fields(flags),
          join_fields(header_names),
          join_fields(header_texts),
          to_field(needs_builtin_header),
          to_field(is_an_op)};
}

std::optional<WorkerRequest> WorkerRequest::from_fields(const Fields& fields) {
  if (fields.size() != 8 || fields[0].size() != 1) return std::nullopt;
  return WorkerRequest{.command = static_cast<WorkerCommand>(fields[0][0]),
                       .processor = fields[1],
                       .source = fields[2],
                       .flags = nested(fields[3]),
                       .header_names = nested(fields[4]),
                       .header_texts = nested(fields[5]),
                       .needs_builtin_header = fields[6] == to_field(true),
                       .is_an_op = fields[7] == to_field(true)};
}

Fields WorkerReply::to_fields() const { return {to_field(status), log, output}; }

std::optional<WorkerReply> WorkerReply::from_fields(const Fields& fields) {
  if (fields.size() != 3 || fields[0].size() != 1) return std::nullopt;
  return WorkerReply{
      .status = static_cast<WorkerStatus>(fields[0][0]), .log = fields[1], .output = fields[2]};
}

bool send_message(int socket, const Fields& fields, const Deadline& deadline) {
  return send_all(socket, join_fields({join_fields(fields)}), deadline);
}

std::optional<Fields> receive_message(int socket, const Deadline& deadline) {
  uint64_t size = 0;
  if (!receive_exactly(socket, {reinterpret_cast<char*>(&size), sizeof(size)}, deadline) ||
      size > kMaxMessageSize) {
    return std::nullopt;
  }
  std::string body(size, '\0');
  if (!receive_exactly(socket, body, deadline)) return std::nullopt;
  return split_fields(body);
}

}  // namespace wavecast::jit
