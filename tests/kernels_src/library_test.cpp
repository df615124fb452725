// The device library in users' kernels: run lane by lane, and compiled for every kind of GPU.
#include <gmock/gmock.h>

#include "jit/elf/code_object.h"
#include "jit/elf/entry_point.h"
#include "runtime/spec/parameters.h"
#include "tests/support/compilers.h"
#include "tools/verify/library/checks.h"

namespace wavecast::test {
namespace {

using testing::HasSubstr;

void expect_to_pass_at(int warp_size, const std::vector<verify::Check>& checks) {
  const Context context({.warp_size = warp_size});
  for (const verify::Check& check : checks) {
    const verify::Tally tally = check.run({context, kCpu});
    EXPECT_GT(tally.compared, 0);
    EXPECT_EQ(tally.wrong, 0) << check.kernel << ": " << tally.first_wrong;
  }
}

class AtWarpSize : public testing::TestWithParam<int> {
 protected:
  static void expect_to_pass(const std::vector<verify::Check>& checks) {
    expect_to_pass_at(GetParam(), checks);
  }
};

TEST_P(AtWarpSize, ShufflesAndReductionsAreRightInPartFilledWarps) {
  expect_to_pass(verify::warp_checks());
}
TEST_P(AtWarpSize, ContendedAtomicsHintsAndGridsAreRight) {
  expect_to_pass(verify::memory_checks());
}
TEST_P(AtWarpSize, EveryFamiliarNameGivesTheRightValues) {
  expect_to_pass(verify::familiar_checks());
}
TEST_P(AtWarpSize, TheStandardLibraryCubAndCooperativeGroupsGiveTheRightValues) {
  expect_to_pass(verify::stand_in_checks());
}
TEST_P(AtWarpSize, IntegerVoteAndAtomicIntrinsicsGiveTheRightValues) {
  expect_to_pass(verify::intrinsic_checks());
}

TEST(FamiliarNames, OfCsMathLibraryKeepTheirErrorBounds) {
  expect_to_pass_at(32, verify::c_math_checks());
}
TEST(FamiliarNames, OfFp8AndFp4GiveTheRightValues) {
  expect_to_pass_at(32, verify::small_float_checks());
}

INSTANTIATE_TEST_SUITE_P(Library, AtWarpSize, testing::Values(32, 64),
                         testing::PrintToStringParamName());

struct CompilerAndGpu {
  TestCompiler compiler;
  const char* gpu;
};

void PrintTo(const CompilerAndGpu& pairing, std::ostream* stream) {
  *stream << pairing.compiler.name << "_" << pairing.gpu;
}

class Compiled : public testing::TestWithParam<CompilerAndGpu> {
 protected:
  void SetUp() override {
    static_cast<void>(GetParam().compiler.knows(GetParam().gpu) && kClang.is_installed());
  }

  std::string assembly(const jit::Program& program) {
    const std::string binary = toolchain_.compile(program, target_).bytes;
    EXPECT_EQ(jit::inspect(binary, jit::entry_symbol(program, binary)).scratch_bytes, 0)
        << program.label;
    return toolchain_.assembly(program, target_, binary);
  }

  std::string op_assembly(const std::string& words, size_t variant = 0) {
    const runtime::Spec spec = runtime::parse_spec(runtime::split_words(words), target_);
    return assembly(spec.op().program(spec, variant, target_));
  }

  [[nodiscard]] bool is_nvidia() const { return target_.family() == jit::Family::nvidia; }

  const jit::Target target_ = jit::Target::parse(GetParam().gpu);
  jit::Toolchain toolchain_{GetParam().compiler.settings().toolchain, Log()};
};

TEST_P(Compiled, TakesEveryFamiliarName) {
  for (const verify::Check& check : verify::familiar_checks()) {
    EXPECT_NO_THROW(toolchain_.compile(check.jobs({.target = target_}).front().program, target_));
  }
}

TEST_P(Compiled, TakesTheStandardLibraryCubAndCooperativeGroups) {
  assembly(verify::stand_in_checks().front().jobs({.target = target_}).front().program);
}

TEST_P(Compiled, TakesCsMathTheIntrinsicsAndFp8Types) {
  for (const verify::Check& check :
       {verify::c_math_checks().back(), verify::intrinsic_checks().front(),
        verify::intrinsic_checks().back(), verify::small_float_checks().front()}) {
    EXPECT_NO_THROW(toolchain_.compile(check.jobs({.target = target_}).front().program, target_));
  }
}

TEST_P(Compiled, HasWarpsAndAtomicsWithoutScratchMemory) {
  for (const auto& checks : {verify::warp_checks(), verify::memory_checks()}) {
    for (const verify::Check& check : checks) {
      if (check.kernel.find(' ') == std::string::npos || check.kernel.ends_with("T=bf16 LANES=2")) {
        assembly(check.jobs({.target = target_}).front().program);
      }
    }
  }
}

TEST_P(Compiled, DoesF16ArithmeticOnPackedInstructions) {
  for (const std::string function : {"add", "mul", "fma"}) {
    const std::string packed = is_nvidia() ? function + ".rn.f16x2" : "v_pk_" + function + "_f16";
    EXPECT_THAT(op_assembly("math from=f16 fn=" + function), HasSubstr(packed));
  }
  EXPECT_THAT(op_assembly("math from=f16 fn=add portable=true"),
              testing::Not(HasSubstr(is_nvidia() ? "f16x2" : "v_pk_add_f16")));
}

// Approximate instructions give different bits on different chips, and v_dot2 truncates.
TEST_P(Compiled, UsesNoApproximateInstruction) {
  for (const char* words :
       {"math fn=sin from=bf16", "math fn=gelu from=f16 round=up", "math fn=mul from=bf16",
        "map expr=rsqrt(x)*log(y)+tanh(x) x=f16 y=e4m3fn"}) {
    EXPECT_THAT(op_assembly(words),
                testing::Not(testing::ContainsRegex("v_(exp|log|sin|cos|rsq|dot2)_|\\.approx")));
  }
  op_assembly("math fn=fma x=e2m3 y=bf16 z=f32 to=e2m1", 1);
}

TEST_P(Compiled, PassesCacheHintsOn) {
  const std::string code = assembly(runtime::user_program(
      jit::resolve_includes(
          {.text = "#include \"wavecast/cache_hints.h\"\n"
                   "WAVECAST_GLOBAL void copy(const int* x, int* y) {\n"
                   "  using namespace wavecast;\n"
                   "  const u32 t = thread_index().x;\n"
                   "  store<StoreHint::streaming>(y + t, load<LoadHint::last_level>(x + t));\n"
                   "}",
           .entry = "copy"}),
      {}, target_));
  EXPECT_THAT(code, testing::ContainsRegex(is_nvidia() ? "ld.global.cg"
                                                       : "_load_[^\n]*(glc|sc1|SCOPE_DEV)"));
  EXPECT_THAT(code, testing::ContainsRegex(is_nvidia() ? "st.global.cs"
                                                       : "_store_[^\n]*(slc| nt|TH_STORE_NT)"));
}

INSTANTIATE_TEST_SUITE_P(Library, Compiled,
                         testing::Values(CompilerAndGpu{kHiprtc5, "gfx90a"},
                                         CompilerAndGpu{kHiprtc6, "gfx1201"},
                                         CompilerAndGpu{kClang, "gfx942"},
                                         CompilerAndGpu{kNvrtc, "sm_80"}),
                         testing::PrintToStringParamName());

#ifdef __x86_64__
// A scalar loop would pass every other test, and be ten times slower.
TEST(CpuMath, IsVectorised) {
  if (!kClang.is_installed()) return;
  jit::Toolchain toolchain(kClang.settings().toolchain, Log());
  const jit::Target target = jit::Target::parse("cpu:x86-64-v3");
  for (const char* function : {"exp", "log10", "cos", "tanh", "gelu_tanh", "gelu", "rsqrt"}) {
    const runtime::Spec spec =
        runtime::parse_spec({"math", "from=bf16", std::string("fn=") + function}, target);
    const jit::Program program = spec.op().program(spec, 0, target);
    EXPECT_THAT(toolchain.assembly(program, target, toolchain.compile(program, target).bytes),
                testing::ContainsRegex("vfn?madd...ps[^\n]*ymm"))
        << function;
  }
}
#endif

TEST(PlainCast, ParsesNoneOfTheDeviceLibrary) {
  for (const char* name : {"gfx942", "sm_90", "cpu"}) {
    const jit::Target target = jit::Target::parse(name);
    const jit::Program program = cast_program("from=f32 to=e4m3fn", target);
    for (const jit::Header& header : jit::Source(program, target).headers) {
      EXPECT_THAT(std::string(header.name),
                  testing::Not(testing::ContainsRegex("math|number|threads|familiar")));
    }
  }
}

}  // namespace
}  // namespace wavecast::test
