// How compiler workers start, are reused, crash and exit.
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "base/file.h"
#include "tests/support/compilers.h"
#include "tests/support/processes.h"

namespace wavecast::test {
namespace {

namespace fs = std::filesystem;
using testing::IsEmpty;
using testing::SizeIs;

jit::ToolchainSettings settings_for(const ScriptedWorkers& workers) {
  jit::ToolchainSettings settings = kClang.settings().toolchain;
  settings.paths.worker_dir = workers.path();
  return settings;
}

bool compiles(jit::Toolchain& toolchain, const std::string& more = "") {
  const jit::Program program{.entry = "k", .body = more + R"(extern "C" void k() {})"};
  return toolchain.compile(program, jit::Target::parse("cpu")).bytes.starts_with("\177ELF");
}

std::string only_once(const std::string& script) {
  return R"(if mkdir "$HERE/once" 2>/dev/null; then )" + script + "; fi";
}

TEST(Worker, ACrashFailsOneRequestWithItsLog) {
  const ScriptedWorkers workers;
  jit::Toolchain toolchain(settings_for(workers), Log());
  EXPECT_TRUE(fails(WAVECAST_COMPILE_FAILED, {"died of signal"},
                    [&] { compiles(toolchain, "#pragma clang __debug crash\n"); }));
  EXPECT_TRUE(compiles(toolchain));
}

TEST(Worker, AHangFailsOneRequestAndIsNotTriedAgain) {
  const ScriptedWorkers workers;
  jit::ToolchainSettings settings = settings_for(workers);
  settings.workers.timeout = std::chrono::seconds(5);
  jit::Toolchain toolchain(settings, Log());
  ASSERT_TRUE(compiles(toolchain));
  kill(workers.started().at(0), SIGSTOP);
  EXPECT_TRUE(fails(WAVECAST_COMPILE_FAILED, {"no answer in 5 s"}, [&] { compiles(toolchain); }));
  EXPECT_THAT(children(), IsEmpty());
  EXPECT_TRUE(compiles(toolchain));
}

TEST(Worker, RunningOutOfMemoryFailsOneRequest) {
  const ScriptedWorkers workers(only_once("ulimit -d 200000"));
  jit::Toolchain toolchain(settings_for(workers), Log());
  EXPECT_TRUE(fails(WAVECAST_COMPILE_FAILED, {"out of memory"}, [&] {
    compiles(toolchain,
             "#define B(x) x x x x x x x x x x x x x x x x\nB(B(B(B(B(B(B(B(;))))))))\n");
  }));
  EXPECT_TRUE(compiles(toolchain));
  EXPECT_EQ(read_stream("/proc/" + std::to_string(workers.started().back()) + "/oom_score_adj", 99),
            "1000\n");
}

TEST(Worker, AKillByTheKernelIsExplained) {
  const ScriptedWorkers workers(only_once("echo last words; kill -KILL $$"));
  jit::Toolchain toolchain(settings_for(workers), Log());
  EXPECT_TRUE(fails(WAVECAST_COMPILE_FAILED, {"lack of memory", "last words"},
                    [&] { compiles(toolchain); }));
  EXPECT_TRUE(compiles(toolchain));
}

TEST(Worker, IsReusedAndReplacedIfItDiesOrLosesItsFolderWhileIdle) {
  const ScriptedWorkers workers;
  jit::Toolchain toolchain(settings_for(workers), Log());
  ASSERT_TRUE(compiles(toolchain) && compiles(toolchain));
  ASSERT_THAT(workers.started(), SizeIs(1));
  kill(workers.started()[0], SIGKILL);
  EXPECT_TRUE(compiles(toolchain));
  fs::remove_all(fs::read_symlink("/proc/" + std::to_string(workers.started().at(1)) + "/cwd"));
  EXPECT_TRUE(compiles(toolchain));
  EXPECT_THAT(children(), testing::ElementsAre(workers.started().at(2)));
}

TEST(Worker, ExitsWhenIdleAndLeavesNoZombie) {
  const ScriptedWorkers workers;
  jit::ToolchainSettings settings = settings_for(workers);
  settings.workers.idle = std::chrono::milliseconds(50);
  jit::Toolchain toolchain(settings, Log());
  for (int round = 0; round < 2; ++round) {
    ASSERT_TRUE(compiles(toolchain));
    EXPECT_TRUE(eventually([] { return children().empty(); }));
  }
}

TEST(Worker, DoesNotOutliveItsParentThoughAForkedChildDoes) {
  WAVECAST_TEST_SKIP_IF_FORKS_CANNOT_RUN();
  const ScriptedWorkers workers;
  const TemporaryFolder scratch;
  const fs::path mark = workers.path() / "forked";
  Child parent([&] {
    setenv("TMPDIR", scratch.path().c_str(), 1);
    jit::Toolchain toolchain(settings_for(workers), Log());
    compiles(toolchain);
    const Child grandchild([&] {
      write_file(mark, "");
      while (fs::exists(mark)) usleep(10000);
      return true;
    });
    return eventually([] { return false; });
  });
  ASSERT_TRUE(eventually([&] { return fs::exists(mark); }));
  ASSERT_TRUE(is_running(workers.started().at(0)));
  parent.kill();
  EXPECT_TRUE(eventually([&] { return !is_running(workers.started()[0]); }));
  EXPECT_TRUE(fs::is_empty(scratch.path()));
}

TEST(Worker, WorksForAHostThatIgnoresSigchldAndLeavesSigpipeFatal) {
  WAVECAST_TEST_SKIP_IF_FORKS_CANNOT_RUN();
  const ScriptedWorkers workers(only_once("exec 3<&-; exit"));
  EXPECT_TRUE(Child([&] {
                std::signal(SIGCHLD, SIG_IGN);
                std::signal(SIGPIPE, SIG_DFL);
                jit::Toolchain toolchain(settings_for(workers), Log());
                // The request is too long for the socket's buffer, so that a write meets the closed
                // end.
                return fails(WAVECAST_COMPILE_FAILED, {"its worker ended"},
                             [&] { compiles(toolchain, std::string(1 << 22, ' ')); }) &&
                       compiles(toolchain);
              }).succeeds());
}

}  // namespace
}  // namespace wavecast::test
