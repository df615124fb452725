// The messages between the library and a compiler worker, on a stream socket.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/deadline.h"
#include "base/fields.h"

namespace wavecast::jit {

// The file descriptor of the socket, in the worker.
constexpr int kWorkerSocket = 3;

enum class WorkerCommand : uint8_t {
  describe,     // the output is the compiler's version, and `log` the processors that it knows
  compile,      // the output is a loadable binary
  assembly,     // NVRTC: the output is PTX
  disassemble,  // Clang: `source` is machine code, and `flags` the triple and features
};

struct WorkerRequest {
  WorkerCommand command = WorkerCommand::describe;
  std::string processor;
  std::string source;
  std::vector<std::string> flags;
  std::vector<std::string> header_names;
  std::vector<std::string> header_texts;
  bool needs_builtin_header = false;
  bool is_an_op = false;  // an op's leading #includes recur, so are worth precompiling

  [[nodiscard]] Fields to_fields() const;
  static std::optional<WorkerRequest> from_fields(const Fields& fields);
};

enum class WorkerStatus : uint8_t {
  done,
  failed,
  unavailable,  // the compiler does not know the processor, or cannot be loaded
  crashed,      // set by the library when the worker dies or hangs
};

struct WorkerReply {
  WorkerStatus status = WorkerStatus::done;
  std::string log;
  std::string output;

  [[nodiscard]] Fields to_fields() const;
  static std::optional<WorkerReply> from_fields(const Fields& fields);
};

// These fail if the other side has gone or the deadline passes. Neither raises SIGPIPE.
bool send_message(int socket, const Fields& fields, const Deadline& deadline);
std::optional<Fields> receive_message(int socket, const Deadline& deadline);

}  // namespace wavecast::jit
