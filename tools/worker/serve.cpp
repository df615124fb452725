#include "tools/worker/serve.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <new>
#include <thread>
#include <tuple>

#include "base/file.h"

namespace wavecast::worker {
namespace {

namespace fs = std::filesystem;
using jit::WorkerReply;
using jit::WorkerRequest;
using jit::WorkerStatus;

// A backstop: the library normally ends an idle worker sooner.
constexpr Seconds kIdleLimit{120};

[[noreturn]] void clean_up_and_exit(const fs::path& scratch) {
  std::error_code ignored;
  fs::remove_all(scratch, ignored);
  // A compiler's destructors can only take time or crash.
  std::_Exit(0);
}

// Ends the worker as soon as its parent has gone, even in the middle of a compile. The socket alone
// cannot tell, since a child that the parent forked holds it open.
void watch_parent(const fs::path& scratch) {
  ucred parent{};
  socklen_t size = sizeof(parent);
  getsockopt(jit::kWorkerSocket, SOL_SOCKET, SO_PEERCRED, &parent, &size);
  pollfd socket{.fd = jit::kWorkerSocket, .events = POLLRDHUP, .revents = 0};
  while (poll(&socket, 1, 250) <= 0 && getppid() == parent.pid) {
  }
  clean_up_and_exit(scratch);
}

// When memory runs out, Linux should kill a compiler and not the host program.
void volunteer_for_the_oom_killer() {
  const FileDescriptor score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  std::ignore = write(score.get(), "1000", 4);
}

// A compiler that has failed to allocate cannot be trusted with another request.
[[noreturn]] void run_out_of_memory() {
  std::fputs("out of memory\n", stderr);
  std::_Exit(EXIT_FAILURE);
}

Handler refusing(const std::string& reason) {
  return [reason](const WorkerRequest&) {
    return WorkerReply{.status = WorkerStatus::unavailable, .log = reason};
  };
}

WorkerReply answer(const Handler& handler, const WorkerRequest& request) {
  try {
    return handler(request);
  } catch (const std::exception& error) {
    return {.status = WorkerStatus::failed, .log = error.what()};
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
  volunteer_for_the_oom_killer();
  std::set_new_handler(run_out_of_memory);
  std::thread(watch_parent, scratch).detach();
  Handler handler;
  try {
    fs::current_path(scratch);
    handler = make_handler(argv[1], argv[2]);
  } catch (const std::exception& error) {
    handler = refusing(error.what());
  }
  const auto deadline = [] { return Deadline(kIdleLimit); };
  while (const auto fields = jit::receive_message(jit::kWorkerSocket, deadline())) {
    const auto request = WorkerRequest::from_fields(*fields);
    if (!request) break;
    const WorkerReply reply = answer(handler, *request);
    if (!jit::send_message(jit::kWorkerSocket, reply.to_fields(), deadline())) break;
  }
  clean_up_and_exit(scratch);
}

Handler with_known_processors(std::string version, std::vector<std::string> processors,
                              Handler handler) {
  return [version = std::move(version), processors = std::move(processors),
          handler = std::move(handler)](const WorkerRequest& request) -> WorkerReply {
    if (request.command == jit::WorkerCommand::describe) {
      return {.log = fmt::format("{}", fmt::join(processors, " ")), .output = version};
    }
    // sm_90a is sm_90 with more instructions.
    std::string processor = request.processor;
    if (processor.starts_with("sm_")) processor.erase(processor.find_last_of("0123456789") + 1);
    if (std::ranges::find(processors, processor) == processors.end()) {
      return {.status = WorkerStatus::unavailable,
              .log = fmt::format("version {} does not know {}", version, request.processor)};
    }
    return handler(request);
  };
}

}  // namespace wavecast::worker
