#include "tests/support/processes.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iterator>
#include <sstream>

#include "base/deadline.h"
#include "jit/compilers/libraries.h"

namespace wavecast::test {
namespace {

namespace fs = std::filesystem;

// A process's state letter and parent, from its folder in /proc. Zeros if the process is gone.
std::pair<char, pid_t> status_of(const fs::path& process) {
  std::string line;
  std::getline(std::ifstream(process / "stat"), line);
  std::pair<char, pid_t> status{};
  std::istringstream(line.substr(line.rfind(')') + 1)) >> status.first >> status.second;
  return status;
}

}  // namespace

bool eventually(const std::function<bool()>& condition) {
  const Deadline deadline(Seconds(25));
  while (!condition()) {
    if (!deadline.pause()) return false;
  }
  return true;
}

std::vector<pid_t> children() {
  std::vector<pid_t> found;
  for (const fs::directory_entry& each : fs::directory_iterator("/proc")) {
    const std::string name = each.path().filename();
    if (std::isdigit(name[0]) != 0 && status_of(each.path()).second == getpid()) {
      found.push_back(std::stoi(name));
    }
  }
  return found;
}

bool is_running(pid_t process) {
  const char state = status_of("/proc/" + std::to_string(process)).first;
  return state != '\0' && state != 'Z';
}

Child::Child(const std::function<bool()>& body) : pid_(fork()) {
  if (pid_ != 0) return;
  try {
    _exit(body() ? 0 : 1);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "the child failed: %s\n", error.what());
    _exit(2);
  }
}

bool Child::succeeds() {
  int status = -1;
  if (eventually([&] { return waitpid(pid_, &status, WNOHANG) == pid_; })) pid_ = 0;
  return status == 0;
}

void Child::kill() {
  if (pid_ <= 0) return;
  ::kill(pid_, SIGKILL);
  waitpid(std::exchange(pid_, 0), nullptr, 0);
}

ScriptedWorkers::ScriptedWorkers(const std::string& script) {
  const fs::path worker = path() / "wavecast-clang-worker";
  fs::create_symlink(jit::default_worker_dir() / worker.filename(), path() / "real");
  write_file(worker, "#!/bin/sh\nHERE=${0%/*}\necho $$ >> \"$HERE/starts\"\n" + script +
                         "\nexec \"$HERE/real\" \"$@\"\n");
  fs::permissions(worker, fs::perms::owner_all);
}

std::vector<pid_t> ScriptedWorkers::started() const {
  std::ifstream file(path() / "starts");
  return {std::istream_iterator<pid_t>(file), {}};
}

void Warnings::add(void* self, int32_t /*level*/, const char* message) {
  auto& warnings = *static_cast<Warnings*>(self);
  const std::scoped_lock lock(warnings.mutex_);
  warnings.messages_.emplace_back(message);
}

std::vector<std::string> Warnings::all() {
  const std::scoped_lock lock(mutex_);
  return messages_;
}

}  // namespace wavecast::test
