// to_fnuz halves elements and doubles scales. Every input code is tried, or a sample for f32.
#include <fmt/format.h>

#include "runtime/elementwise/elementwise.h"
#include "tools/verify/codes.h"
#include "tools/verify/host_launcher.h"
#include "tools/verify/op_reference.h"
#include "tools/verify/reference.h"

namespace wavecast::verify {
namespace {

Tally check_fnuz_codes(const PreparedOp& op) {
  const runtime::TensorParameter& input = op.signature.inputs[0];
  const Dtype to = op.signature.outputs[0].dtype;
  std::vector<uint64_t> codes;
  for (uint64_t code = 0; code >> input.bits == 0; code += input.bits == 32 ? 65521 : 1) {
    codes.push_back(code);
  }
  HostLauncher launcher(op);
  const std::string_view results =
      launcher.launch(pack_codes(codes, input.bits), codes.size(), 0, 0);
  Tally tally;
  for (size_t i = 0; i < codes.size(); ++i) {
    const long double value = value_of(input.dtype, codes[i]) * (to == input.dtype ? 2 : 0.5L);
    const uint64_t expected = round_to(to, value, Round::nearest_even, false);
    const uint64_t result = read_code(results, input.bits, i);
    tally.count(same_result(to, result, expected), [&] {
      return fmt::format("{:#x} gave {:#x} and not {:#x}", codes[i], result, expected);
    });
  }
  return tally;
}

std::vector<Check> fnuz_checks(const OpReference& reference, const Selection& selection) {
  std::vector<Check> checks;
  for (const runtime::Spec& spec : selected_specs(reference, selection)) {
    checks.push_back(
        op_check(spec, "codes", check_fnuz_codes, {runtime::elementwise::kContiguous}));
  }
  return checks;
}

constexpr std::array kFnuzSpecs{"from=all"};
constexpr std::array kFnuzReferences{OpReference{
    .op = "to_fnuz", .standard_specs = kFnuzSpecs, .default_from = "", .checks = fnuz_checks}};

}  // namespace

extern "C" constinit const ReferenceList to_fnuz_references = kFnuzReferences;

}  // namespace wavecast::verify
