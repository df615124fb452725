// Many threads, work in the background, and forks.
#include <fcntl.h>
#include <gmock/gmock.h>

#include <array>
#include <thread>

#include "base/file_lock.h"
#include "runtime/device/cpus.h"
#include "tests/support/processes.h"

namespace wavecast::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

constexpr const char* kSpec = "cast from=f32 to=f16";

// 1.5 is 0x3E00 in f16.
struct OneCast {
  float x = 1.5;
  uint16_t y = 0;
  Tensor input{&x, WAVECAST_F32, {1}};
  Tensor output{&y, WAVECAST_F16, {1}};

  [[nodiscard]] bool is_done() const { return y == 0x3E00; }
};

bool casts(const Context& context) {
  const OneCast cast;
  context.cast(cast.input, cast.output);
  return cast.is_done();
}

KernelSource own_kernel() {
  return {.text = "WAVECAST_GLOBAL void k(int* x) { *x = 7; }", .entry = "k"};
}

size_t open_descriptors_of(const fs::path& file) {
  return std::ranges::count_if(fs::directory_iterator("/proc/self/fd"),
                               [&](const fs::directory_entry& link) {
                                 std::error_code closed;
                                 return fs::equivalent(link, file, closed);
                               });
}

class Concurrency : public testing::Test {
 protected:
  [[nodiscard]] wavecast_context_options options(const ScriptedWorkers& workers) const {
    return {.cache_dir = cache_.path().c_str(),
            .worker_dir = workers.path().c_str(),
            .compile_jobs = 2};
  }

  TemporaryFolder cache_;
  ScriptedWorkers normal_;
  ScriptedWorkers blocked_{ScriptedWorkers::kWait};  // these compile only after release()
};

TEST_F(Concurrency, ThreadsOfManyContextsCompileOnce) {
  const fs::path record = normal_.path() / "record.jsonl";
  wavecast_context_options shared = options(normal_);
  shared.record = record.c_str();
  const std::array contexts{Context(shared), Context(shared), Context(shared)};
  {
    std::vector<std::jthread> threads;
    threads.reserve(24);
    for (size_t i = 0; i < 24; ++i) {
      threads.emplace_back([&context = contexts.at(i % 3)] {
        EXPECT_TRUE(casts(context));
        EXPECT_EQ(context.compile(own_kernel()).info().argument_count, 1);
      });
    }
  }
  uint64_t compiles = 0;
  uint64_t hits = 0;
  for (const Context& context : contexts) {
    compiles += context.counters().compiles;
    hits += context.counters().disk_hits;
  }
  EXPECT_EQ(compiles, 2);
  EXPECT_EQ(hits, 4);
  EXPECT_EQ(std::ranges::count(read_file(record), '\n'), 2);
}

TEST_F(Concurrency, CountersTellTheTiersApart) {
  const Context first(options(normal_));
  ASSERT_TRUE(casts(first) && casts(first));
  EXPECT_THAT(first.counters(), testing::FieldsAre(sizeof(wavecast_counters), 0, 0, 0, 1, 1, 0, 0,
                                                   testing::Gt(0), testing::_));
  const TemporaryFolder own;
  const Context second(
      {.cache_dir = own.path().c_str(), .no_compile = 1, .cache_path = cache_.path().c_str()});
  ASSERT_TRUE(casts(second));
  EXPECT_TRUE(
      fails(WAVECAST_NOT_CACHED, {"[strided]"}, [&] { std::ignore = second.prepare(kSpec); }));
  EXPECT_THAT(second.counters(),
              testing::FieldsAre(sizeof(wavecast_counters), 0, 1, 0, 1, 0, 0, 0, 0, 0));

  wavecast_counters older{.struct_size = offsetof(wavecast_counters, misses), .misses = 99};
  ASSERT_EQ(wavecast_get_counters(second.get(), &older), WAVECAST_OK);
  EXPECT_EQ(older.read_only_hits, 1);
  EXPECT_EQ(older.misses, 99);
}

TEST_F(Concurrency, ALaunchThatMayNotWaitDoesNothingUntilItsKernelIsReady) {
  const Context context(options(blocked_));
  const Kernel kernel = context.prepare_async(kSpec);
  const OneCast cast;
  EXPECT_FALSE(kernel.is_ready());
  EXPECT_FALSE(kernel.try_launch({cast.input}, {cast.output}));
  EXPECT_FALSE(context.try_cast(cast.input, cast.output));
  EXPECT_FALSE(context.try_compile(own_kernel()));
  EXPECT_TRUE(
      rejects({"expected 1 input"}, [&] { std::ignore = kernel.try_launch({}, {cast.output}); }));
  EXPECT_EQ(cast.y, 0);
  blocked_.release();
  ASSERT_TRUE(eventually([&] { return kernel.is_ready() && context.try_compile(own_kernel()); }));
  EXPECT_TRUE(kernel.try_launch({cast.input}, {cast.output}));
  EXPECT_TRUE(cast.is_done());
  EXPECT_EQ(context.counters().compiles, 3);
  EXPECT_THAT(blocked_.started(), SizeIs(2));
}

TEST_F(Concurrency, AnOrdinaryLaunchWaitsForTheBackground) {
  const Context context(options(normal_));
  const Kernel kernel = context.prepare_async(kSpec);
  const OneCast cast;
  kernel.launch({cast.input}, {cast.output});
  EXPECT_TRUE(cast.is_done());
  ASSERT_TRUE(eventually([&] { return kernel.is_ready(); }));
  EXPECT_EQ(context.counters().compiles, 2);
}

TEST_F(Concurrency, AFailureInTheBackgroundIsReportedOnce) {
  const ScriptedWorkers workers(R"([ -e "$HERE/go" ] || { echo last words; exit 3; })");
  const Context context(options(workers));
  const OneCast cast;
  const auto cast_when_ready = [&] {
    eventually([&] { return context.try_cast(cast.input, cast.output); });
  };
  EXPECT_TRUE(fails(WAVECAST_COMPILE_FAILED, {"last words"}, cast_when_ready));
  workers.release();
  cast_when_ready();
  EXPECT_TRUE(cast.is_done());
}

TEST_F(Concurrency, DestroyingAContextStopsItsCompilesAndLockWaits) {
  std::optional<Context> compiling(options(blocked_));
  std::ignore = compiling->prepare_async(kSpec);
  ASSERT_TRUE(eventually([&] { return blocked_.started().size() == 2; }));
  wavecast_context_options patient = options(normal_);
  patient.cache_wait = "3600";
  {
    const Context waiting(patient);
    std::ignore = waiting.prepare_async(kSpec);
    // Each thread that holds a lock, or waits for one, has the ledger open.
    ASSERT_TRUE(
        eventually([&] { return open_descriptors_of(cache_.path() / ".wavecast-ledger") == 4; }));
  }
  compiling.reset();
  EXPECT_THAT(children(), IsEmpty());
  EXPECT_THAT(normal_.started(), IsEmpty());
}

TEST_F(Concurrency, AChildForkedDuringACompileCanUseTheContext) {
  WAVECAST_TEST_SKIP_IF_FORKS_CANNOT_RUN();
  const Context context(options(blocked_));
  const Kernel kernel = context.prepare_async(kSpec);
  // Each slot of the pool, and each variant, is now held by a thread that the child will lack.
  ASSERT_TRUE(eventually([&] { return blocked_.started().size() == 2; }));
  Child child([&] {
    blocked_.release();
    return eventually([&] { return kernel.is_ready(); }) && casts(context) &&
           context.compile(own_kernel()).info().argument_count == 1;
  });
  EXPECT_TRUE(child.succeeds());
  EXPECT_TRUE(casts(context));
}

// Each iteration runs in a new process, in which the library's lazy initialisation is still to do.
TEST_F(Concurrency, AChildForkedAtAnyMomentOfTheFirstLoadCanUseTheContext) {
  WAVECAST_TEST_SKIP_IF_FORKS_CANNOT_RUN();
  ASSERT_TRUE(
      Child([&] { return Context(options(normal_)).prepare(kSpec).is_ready(); }).succeeds());
  for (int microseconds = 0; microseconds < 1000; microseconds += 20) {
    ASSERT_TRUE(Child([&] {
                  const Context context(options(normal_));
                  std::ignore = context.prepare_async(kSpec);
                  std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
                  return Child([&] { return casts(context); }).succeeds();
                }).succeeds())
        << microseconds;
  }
}

TEST_F(Concurrency, AChildCanForkAgainThoughItsParentWasWaitingForALock) {
  WAVECAST_TEST_SKIP_IF_FORKS_CANNOT_RUN();
  const fs::path record = normal_.path() / "record.jsonl";
  const FileLock held{FileDescriptor(creat(record.c_str(), 0600))};
  ASSERT_EQ(held.acquire(0, Deadline({})), LockResult::taken);
  wavecast_context_options recording = options(blocked_);
  recording.record = record.c_str();
  const Context context(recording);
  const std::jthread waiting([&] { std::ignore = context.prepare_async(kSpec); });
  ASSERT_TRUE(eventually([&] { return open_descriptors_of(record) == 2; }));
  EXPECT_TRUE(Child([] {
                // The new thread reuses, and overwrites, the stack of the parent's waiting thread.
                std::jthread([] {
                  std::array<char, 1 << 16> stack{};
                  stack.fill(-1);
                  asm volatile("" : : "r"(stack.data()) : "memory");
                }).join();
                return Child([] { return true; }).succeeds();
              }).succeeds());
}

TEST_F(Concurrency, AForkedChildInheritsNoLockHeldByAnotherThread) {
  const Context context(options(normal_));
  std::ignore = context.prepare(kSpec);
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) std::ignore = context.prepare(kSpec);
  });
  WAVECAST_TEST_SKIP_IF_FORKS_CANNOT_RUN();
  for (int i = 0; i < 150; ++i) {
    ASSERT_TRUE(
        Child([&] { return context.prepare(kSpec).is_ready() && casts(context); }).succeeds());
  }
}

TEST_F(Concurrency, ACacheThatIsDeletedInUseIsMadeAgain) {
  Warnings warnings;
  wavecast_context_options watched = options(blocked_);
  watched.log_sink = Warnings::add;
  watched.log_user_data = &warnings;
  const Context context(watched);
  const Kernel kernel = context.prepare_async(kSpec);
  ASSERT_TRUE(eventually([&] { return blocked_.started().size() == 2; }));
  fs::remove_all(cache_.path());
  blocked_.release();
  ASSERT_TRUE(eventually([&] { return kernel.is_ready(); }));
  EXPECT_THAT(cache_.entries(), SizeIs(2));
  fs::remove_all(cache_.path());
  EXPECT_TRUE(casts(context));
  EXPECT_THAT(warnings.all(), IsEmpty());
}

TEST(Cpus, AreLimitedByTheCgroupQuota) {
  const auto cpus = [](const std::map<std::string, std::string>& files) {
    const TemporaryFolder root;
    for (const auto& [name, text] : files) {
      fs::create_directories((root.path() / name).parent_path());
      write_file(root.path() / name, text);
    }
    return runtime::available_cpus(root.path());
  };
  const int all = cpus({});
  if (all == 1) GTEST_SKIP() << "there is one CPU in any case";
  const auto unified = [&](const char* parent, const char* own) {
    return cpus({{"proc/self/cgroup", "0::/pod/app\n"},
                 {"sys/fs/cgroup/pod/cpu.max", parent},
                 {"sys/fs/cgroup/pod/app/cpu.max", own}});
  };
  const char* none = "max 100000\n";
  EXPECT_THAT((std::array{unified(none, none), unified(none, "50000 100000\n"),
                          unified("100000 100000\n", none), unified(none, "100001 100000\n")}),
              ElementsAre(all, 1, 1, 2));
  const auto legacy = [&](const char* quota) {
    return cpus({{"proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n"},
                 {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", quota},
                 {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}});
  };
  EXPECT_EQ(legacy("100000\n"), 1);
  EXPECT_EQ(legacy("-1\n"), all);
}

}  // namespace
}  // namespace wavecast::test
