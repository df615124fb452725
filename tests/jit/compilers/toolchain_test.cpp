// Choosing a compiler, and recovering when one fails.
#include <gmock/gmock.h>

#include <cstdlib>

#include "tests/support/compilers.h"

namespace wavecast::test {
namespace {

using jit::Target;
using testing::StartsWith;

jit::CompileResult compile(jit::Toolchain& toolchain, const char* name) {
  const Target target = Target::parse(name);
  return toolchain.compile(cast_program("from=f32 to=bf16", target), target);
}

jit::ToolchainSettings automatic(const TestCompiler& compiler) {
  jit::ToolchainSettings settings = compiler.settings().toolchain;
  settings.only = std::nullopt;
  return settings;
}

// Puts a shell script in place of the hipRTC worker.
jit::ToolchainSettings with_broken_worker(jit::ToolchainSettings settings,
                                          const TemporaryFolder& folder,
                                          const std::string& script) {
  write_file(folder.path() / "wavecast-rtc-worker", "#!/bin/sh\n" + script);
  std::filesystem::permissions(folder.path() / "wavecast-rtc-worker",
                               std::filesystem::perms::owner_all);
  std::filesystem::create_symlink(settings.paths.worker_dir / "wavecast-clang-worker",
                                  folder.path() / "wavecast-clang-worker");
  settings.paths.worker_dir = folder.path();
  return settings;
}

struct Hiprtc {
  TestCompiler compiler;
  const char* knows;
  const char* lacks;
};

void PrintTo(const Hiprtc& hiprtc, std::ostream* stream) { *stream << hiprtc.compiler.name; }

class WithHiprtc : public testing::TestWithParam<Hiprtc> {
 protected:
  void SetUp() override {
    static_cast<void>(GetParam().compiler.is_installed() && kClang.knows(GetParam().lacks));
  }
};

TEST_P(WithHiprtc, AutoPrefersItAndFallsBackToClang) {
  jit::Toolchain toolchain(automatic(GetParam().compiler), Log());
  EXPECT_THAT(compile(toolchain, GetParam().knows).producer, StartsWith("hiprtc:"));
  EXPECT_THAT(compile(toolchain, GetParam().lacks).producer, StartsWith("clang:"));
}

TEST_P(WithHiprtc, ATargetThatItLacksNamesTheAlternative) {
  jit::Toolchain toolchain(GetParam().compiler.settings().toolchain, Log());
  EXPECT_TRUE(fails(WAVECAST_UNAVAILABLE, {"does not know", GetParam().lacks, "--compiler clang"},
                    [&] { compile(toolchain, GetParam().lacks); }));
  EXPECT_THAT(compile(toolchain, GetParam().knows).producer, StartsWith("hiprtc:"));
}

TEST_P(WithHiprtc, TheEnvironmentCannotChangeItsOutput) {
  const auto fresh = [] {
    jit::Toolchain toolchain(GetParam().compiler.settings().toolchain, Log());
    return compile(toolchain, GetParam().knows).bytes;
  };
  const std::string clean = fresh();
  setenv("HIPRTC_COMPILE_OPTIONS_APPEND", "-Dnamespace=broken", 1);
  setenv("AMD_COMGR_DRIVER_OPTIONS_APPEND", "-Dnamespace=broken", 1);
  EXPECT_TRUE(fresh() == clean);
  unsetenv("HIPRTC_COMPILE_OPTIONS_APPEND");
  unsetenv("AMD_COMGR_DRIVER_OPTIONS_APPEND");
}

INSTANTIATE_TEST_SUITE_P(Versions, WithHiprtc,
                         testing::Values(Hiprtc{kHiprtc5, "gfx90a", "gfx1100"},
                                         Hiprtc{kHiprtc6, "gfx942", "gfx950"}),
                         testing::PrintToStringParamName());

TEST(Toolchain, LookingForAGpuDoesNotChangeWhichHiprtcIsFound) {
  if (!kHiprtc5.is_installed() || !kHiprtc6.is_installed()) return;
  const auto found = [] {
    return jit::Compiler::find(jit::CompilerKind::hiprtc, {.worker_dir = jit::default_worker_dir()})
        .library;
  };
  const std::filesystem::path before = found();
  static_cast<void>(Context().find_device());
  EXPECT_EQ(found(), before);
}

TEST(Toolchain, Hiprtc6RunsWithoutItsBuiltInHeader) {
  if (!kHiprtc6.is_installed()) return;
  jit::Toolchain toolchain(kHiprtc6.settings().toolchain, Log());
  EXPECT_TRUE(fails(WAVECAST_COMPILE_FAILED, {"unknown type name 'dim3'"}, [&] {
    toolchain.compile({.entry = "k", .body = "dim3 d;"}, Target::parse("gfx942"));
  }));
}

TEST(Toolchain, AnErrorInTheSourceComesWithTheLogAndDoesNotAffectTheNextCompile) {
  for (const auto& [compiler, name] :
       {std::pair(kClang, "cpu"), std::pair(kHiprtc5, "gfx90a"), std::pair(kNvrtc, "sm_80")}) {
    if (!compiler.is_installed()) return;
    jit::Toolchain toolchain(compiler.settings().toolchain, Log());
    const Target target = Target::parse(name);
    EXPECT_TRUE(fails(WAVECAST_COMPILE_FAILED, {"my label", "nonsense"}, [&] {
      toolchain.compile({.label = "my label", .body = "nonsense x;"}, target);
    }));
    EXPECT_THAT(compile(toolchain, name).bytes, StartsWith("\177ELF"));
  }
}

// A worker precompiles the headers that it sees again.
TEST(Toolchain, AWorkersEarlierCompilesChangeNoByte) {
  for (const char* name : {"cpu", "gfx942"}) {
    const Target target = Target::parse(name);
    const auto build = [&](jit::Toolchain& toolchain, const char* words) {
      return toolchain.compile(cast_program(words, target), target).bytes;
    };
    jit::Toolchain used(kClang.settings().toolchain, Log());
    for (const char* words :
         {"from=f32 to=bf16", "from=bf16 to=e2m1", "from=f16 to=fp8 round=sr"}) {
      jit::Toolchain fresh(kClang.settings().toolchain, Log());
      EXPECT_TRUE(build(used, words) == build(fresh, words)) << words << " for " << name;
    }
  }
}

TEST(Toolchain, CpuCodeCannotCallTheCLibrary) {
  jit::Toolchain toolchain(kClang.settings().toolchain, Log());
  const jit::Program program{
      .entry = "k",
      .body = R"(extern "C" float sinf(float); extern "C" float k(float x) { return sinf(x); })"};
  EXPECT_TRUE(fails(WAVECAST_COMPILE_FAILED, {"undefined symbol: sinf"},
                    [&] { toolchain.compile(program, Target::parse("cpu")); }));
}

TEST(Toolchain, ACompilerOfAnotherFamilyIsRefused) {
  jit::Toolchain toolchain(kNvrtc.settings().toolchain, Log());
  EXPECT_TRUE(rejects({"nvrtc cannot compile for gfx942", "--compiler hiprtc"},
                      [&] { compile(toolchain, "gfx942"); }));
}

TEST(Toolchain, AFileThatIsNoLibraryIsNamed) {
  const TemporaryFolder folder;
  jit::ToolchainSettings settings = kHiprtc6.settings().toolchain;
  settings.paths.hiprtc = folder.path() / "libhiprtc.so";
  write_file(settings.paths.hiprtc, "text");
  jit::Toolchain toolchain(settings, Log());
  EXPECT_TRUE(fails(WAVECAST_UNAVAILABLE, {settings.paths.hiprtc, "ELF"},
                    [&] { compile(toolchain, "gfx942"); }));
}

TEST(Toolchain, ACrashIsAnErrorWithTheWorkersOutput) {
  if (!kHiprtc5.is_installed()) return;
  const TemporaryFolder folder;
  jit::Toolchain toolchain(
      with_broken_worker(kHiprtc5.settings().toolchain, folder, "echo last words; kill -SEGV $$"),
      Log());
  EXPECT_TRUE(fails(WAVECAST_COMPILE_FAILED, {"signal 11", "last words", "--compiler clang"},
                    [&] { compile(toolchain, "gfx90a"); }));
}

TEST(Toolchain, AutoFallsBackToClangIfHiprtcCrashes) {
  if (!kHiprtc5.is_installed()) return;
  const TemporaryFolder folder;
  jit::Toolchain toolchain(with_broken_worker(automatic(kHiprtc5), folder, "kill -SEGV $$"), Log());
  EXPECT_THAT(compile(toolchain, "gfx90a").producer, StartsWith("clang:"));
}

TEST(Toolchain, AWorkerThatHangsIsStopped) {
  if (!kHiprtc5.is_installed()) return;
  const TemporaryFolder folder;
  jit::ToolchainSettings settings =
      with_broken_worker(kHiprtc5.settings().toolchain, folder, "exec sleep 600");
  settings.workers.timeout = std::chrono::seconds(1);
  jit::Toolchain toolchain(settings, Log());
  EXPECT_TRUE(
      fails(WAVECAST_COMPILE_FAILED, {"no answer in 1 s"}, [&] { compile(toolchain, "gfx90a"); }));
}

}  // namespace
}  // namespace wavecast::test
