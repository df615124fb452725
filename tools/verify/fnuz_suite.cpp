// to_fnuz on every code, or on a spread of f32's.
#include <fmt/format.h>

#include "runtime/ops/elementwise.h"
#include "tools/verify/check.h"
#include "tools/verify/codes.h"
#include "tools/verify/host_call.h"
#include "tools/verify/reference.h"

namespace wavecast::verify {
namespace {

Tally check_codes(runtime::Kernel& kernel) {
  const runtime::Port& input = kernel.signature().inputs[0];
  const Dtype to = kernel.signature().outputs[0].dtype;
  std::vector<uint64_t> codes;
  for (uint64_t code = 0; code >> input.bits == 0; code += input.bits == 32 ? 65521 : 1) {
    codes.push_back(code);
  }
  HostCall call(kernel);
  const std::string_view results = call(pack_codes(codes, input.bits), codes.size(), 0, 0);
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

}  // namespace

std::vector<Check> fnuz_checks(runtime::Words words, const jit::Target& target) {
  if (words.size() == 1) words.emplace_back("from=all");
  std::vector<Check> checks;
  for (const runtime::Spec& spec : runtime::expand_specs(words, target)) {
    checks.push_back(op_check(spec, "codes", check_codes, {runtime::elementwise::kContiguous}));
  }
  return checks;
}

}  // namespace wavecast::verify
