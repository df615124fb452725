// The messages between the library and a compiler worker, on a stream socket.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cache/deadline.h"
#include "cache/fields.h"

namespace wavecast::jit {

// The worker finds its socket here.
constexpr int kWorkerSocket = 3;

enum class Verb : uint8_t {
  describe,     // the output is the compiler's version, and `log` the processors that it knows
  compile,      // the output is a loadable binary
  assembly,     // NVRTC: the output is PTX
  disassemble,  // Clang: `source` is machine code, and `flags` the triple and features
};

struct Request {
  Verb verb = Verb::describe;
  std::string processor;
  std::string source;
  std::vector<std::string> flags;
  std::vector<std::string> header_names;
  std::vector<std::string> header_texts;
  bool needs_builtin_header = false;
  bool is_an_op = false;  // and so has first lines that other requests will have too

  [[nodiscard]] cache::Fields to_fields() const;
  static std::optional<Request> from_fields(const cache::Fields& fields);
};

enum class Outcome : uint8_t {
  done,
  failed,
  unavailable,  // the compiler does not know the processor, or cannot be loaded
  crashed,      // set by the library
};

struct Reply {
  Outcome outcome = Outcome::done;
  std::string log;
  std::string output;

  [[nodiscard]] cache::Fields to_fields() const;
  static std::optional<Reply> from_fields(const cache::Fields& fields);
};

// These fail if the other side has gone or the deadline passes. Neither raises SIGPIPE.
bool send_message(int socket, const cache::Fields& fields, const cache::Deadline& deadline);
std::optional<cache::Fields> receive_message(int socket, const cache::Deadline& deadline);

}  // namespace wavecast::jit
