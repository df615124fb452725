// What the author of a new op is told about the commonest mistakes.
#include "runtime/rows/row_op.h"
#include "runtime/spec/spec.h"
#include "tests/support/support.h"

namespace wavecast::test {
namespace {

using codegen::Graph;
using runtime::Spec;

testing::AssertionResult is_explained(const std::vector<std::string>& words,
                                      decltype(runtime::Op::stages) stages) {
  const runtime::Op op = runtime::rows::row_op({.name = "new_op", .stages = stages});
  Spec spec(op);
  spec.set(runtime::elementwise::kFrom, Dtype::f32);
  return fails(WAVECAST_INTERNAL_ERROR, words, [&] {
    std::ignore = op.program(runtime::complete(spec), 0, jit::Target::parse("gfx942"));
  });
}

TEST(NewOp, IsToldOfAPlaceholderWithNoArgument) {
  EXPECT_TRUE(is_explained({"'$0 * $1'", "$1", "1 argument"}, [](const Spec& spec, Graph& graph) {
    const codegen::Value x = read(graph, graph.input("x"));
    runtime::rows::write_result(spec, graph, graph.floats("$0 * $1", {x}));
  }));
}

TEST(NewOp, IsToldOfAMisspeltKey) {
  EXPECT_TRUE(is_explained({"no key 'esp'"}, [](const Spec& spec, Graph& /*graph*/) {
    runtime::rows::real(spec, "esp", 1);
  }));
}

TEST(NewOp, IsToldOfAScalarThatItDidNotDeclare) {
  EXPECT_TRUE(is_explained({"'eps'", "Op::scalars"},
                           [](const Spec& /*spec*/, Graph& graph) { graph.scalar("eps"); }));
}

TEST(NewOp, IsToldOfAReductionThatItDidNotDeclare) {
  EXPECT_TRUE(is_explained({".reductions = 1"}, [](const Spec& /*spec*/, Graph& graph) {
    graph.reduce_row(codegen::Reduction::sum, read(graph, graph.input("x")));
  }));
}

}  // namespace
}  // namespace wavecast::test
