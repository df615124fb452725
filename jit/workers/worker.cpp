#include "jit/workers/worker.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "base/error.h"
#include "base/socket.h"
#include "base/text.h"

namespace wavecast::jit {
namespace {

namespace fs = std::filesystem;

// Many variables change what the compilers produce, and none is in the cache key. So the worker
// gets only the variables that it needs to start.
std::vector<std::string> worker_environment(const fs::path& scratch) {
  std::vector<std::string> variables{"TMPDIR=" + scratch.string(), "AMD_COMGR_CACHE=0",
                                     "CUDA_CACHE_DISABLE=1"};
  for (const char* name : {"PATH", "LD_LIBRARY_PATH", "ROCM_PATH"}) {
    if (const std::string value = environment(name); !value.empty()) {
      variables.push_back(fmt::format("{}={}", name, value));
    }
  }
  return variables;
}

std::vector<char*> c_array(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// Takes over a new descriptor, and renumbers it above 0 to 3, which the worker's are duplicated
// onto. In a host program that has closed its standard streams, it could be one of those numbers.
FileDescriptor move_above_worker_fds(int fd, const fs::path& worker) {
  const FileDescriptor original(fd);
  FileDescriptor moved(fd < 0 ? fd : fcntl(fd, F_DUPFD_CLOEXEC, kWorkerSocket + 1));
  if (moved.get() < 0) throw_errno("cannot start", worker);
  return moved;
}

std::string last_output(int fd) {
  std::string text(4096, '\0');
  const off_t start = std::max<off_t>(0, lseek(fd, 0, SEEK_END) - std::ssize(text));
  text.resize(std::max<ssize_t>(0, pread(fd, text.data(), text.size(), start)));
  return std::string(trim(text));
}

}  // namespace

Worker::Worker(const Compiler& compiler, const fs::path& fallback_scratch, const Log& log)
    : scratch_(fallback_scratch, log) {
  std::array ends{-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  socket_ = move_above_worker_fds(ends[0], compiler.worker);
  const FileDescriptor workers_end = move_above_worker_fds(ends[1], compiler.worker);
  output_ =
      move_above_worker_fds(memfd_create("wavecast-worker-output", MFD_CLOEXEC), compiler.worker);
  std::vector<std::string> arguments{compiler.worker, std::string(name_of(compiler.kind)),
                                     compiler.library, scratch_.path()};
  std::vector<std::string> variables = worker_environment(scratch_.path());
  const std::vector<char*> argv = c_array(arguments);
  const std::vector<char*> envp = c_array(variables);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output_.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output_.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, workers_end.get(), kWorkerSocket);
  posix_spawn_file_actions_addclosefrom_np(&actions, kWorkerSocket + 1);
  // In a process group of its own, the worker is not hit by a Ctrl-C that the host may survive.
  // Nor does it inherit the signals that the host blocks or ignores.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const int error = posix_spawn(&pid_, argv[0], &actions, &attributes, argv.data(), envp.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) throw_errno("cannot start", compiler.worker);
}

Worker::~Worker() { stop(); }

bool Worker::is_ready() const { return !is_readable(socket_.get()) && scratch_.touch(); }

std::string Worker::stop() {
  const pid_t pid = std::exchange(pid_, 0);
  if (pid == 0) return {};
  // If the host program reaps children itself, the pid may be another process's by now. So the
  // pid is signalled only if waitpid says that it is still our child.
  int status = 0;
  pid_t reaped = waitpid(pid, &status, WNOHANG);
  if (reaped == 0) {
    kill(-pid, SIGKILL);
    reaped = TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  }
  if (reaped != pid) return "ended";
  if (WIFSIGNALED(status)) {
    const int signal = WTERMSIG(status);
    return signal == SIGKILL ? "was killed, perhaps for lack of memory"
                             : fmt::format("died of signal {} ({})", signal, sigdescr_np(signal));
  }
  return fmt::format("exited with status {}", WEXITSTATUS(status));
}

WorkerReply Worker::call(const WorkerRequest& request, const Deadline& deadline) {
  if (send_message(socket_.get(), request.to_fields(), deadline)) {
    const auto fields = receive_message(socket_.get(), deadline);
    if (auto reply = WorkerReply::from_fields(fields.value_or(Fields{}))) return *std::move(reply);
  }
  const bool late = deadline.has_passed();
  const std::string ending = stop();
  const std::string cause =
      late ? fmt::format("gave no answer in {} s, which is WAVECAST_COMPILE_TIMEOUT",
                         deadline.limit().count())
           : ending;
  const std::string output = last_output(output_.get());
  return {.status = WorkerStatus::crashed,
          .log = fmt::format("its worker {}{}{}", cause, output.empty() ? "" : ":\n", output)};
}

}  // namespace wavecast::jit
