#include "tools/worker/serve.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <thread>

namespace wavecast::worker {
namespace {

namespace fs = std::filesystem;
using jit::Outcome;
using jit::Reply;
using jit::Request;

constexpr std::chrono::seconds kIdleLimit{60};

[[noreturn]] void leave(const fs::path& scratch) {
  std::error_code ignored;
  fs::remove_all(scratch, ignored);
  // A compiler's destructors can only take time or crash.
  std::_Exit(0);
}

// Ends the worker as soon as its parent has gone, even in the middle of a compile.
void watch_parent(const fs::path& scratch) {
  pollfd socket{.fd = jit::kWorkerSocket, .events = POLLRDHUP, .revents = 0};
  TEMP_FAILURE_RETRY(poll(&socket, 1, -1));
  leave(scratch);
}

Handler refusing(const std::string& reason) {
  return [reason](const Request&) { return Reply{.outcome = Outcome::unavailable, .log = reason}; };
}

Reply answer(const Handler& handler, const Request& request) {
  try {
    return handler(request);
  } catch (const std::exception& error) {
    return {.outcome = Outcome::failed, .log = error.what()};
  }
}

bool started_by_the_library(int argc, char** argv) {
  struct stat socket{};
  return argc == 4 && fstat(jit::kWorkerSocket, &socket) == 0 && S_ISSOCK(socket.st_mode) &&
         fs::path(argv[3]).filename().string().starts_with("wavecast-");
}

}  // namespace

int serve(int argc, char** argv, HandlerFactory make_handler) {
  if (!started_by_the_library(argc, argv)) {
    fmt::print(stderr, "This program is started by the wavecast library. Run 'wavecast --help'.\n");
    return 2;
  }
  const fs::path scratch = argv[3];
  Handler handler;
  try {
    fs::current_path(scratch);
    handler = make_handler(argv[1], argv[2]);
  } catch (const std::exception& error) {
    handler = refusing(error.what());
  }
  std::thread(watch_parent, scratch).detach();
  const auto deadline = [] { return std::chrono::steady_clock::now() + kIdleLimit; };
  while (const auto fields = jit::receive_message(jit::kWorkerSocket, deadline())) {
    const auto request = Request::from_fields(*fields);
    if (!request) break;
    const Reply reply = answer(handler, *request);
    if (!jit::send_message(jit::kWorkerSocket, reply.to_fields(), deadline())) break;
  }
  leave(scratch);
}

Handler with_known_processors(std::string version, std::vector<std::string> processors,
                              Handler handler) {
  return [version = std::move(version), processors = std::move(processors),
          handler = std::move(handler)](const Request& request) -> Reply {
    if (request.verb == jit::Verb::describe) {
      return {.log = fmt::format("{}", fmt::join(processors, " ")), .output = version};
    }
    // sm_90a is sm_90 with more instructions.
    std::string processor = request.processor;
    if (processor.starts_with("sm_")) processor.erase(processor.find_last_of("0123456789") + 1);
    if (std::ranges::find(processors, processor) == processors.end()) {
      return {.outcome = Outcome::unavailable,
              .log = fmt::format("version {} does not know {}", version, request.processor)};
    }
    return handler(request);
  };
}

}  // namespace wavecast::worker
