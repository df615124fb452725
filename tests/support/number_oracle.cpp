#include "tests/support/number_oracle.h"

#include <cmath>

#include "tests/support/math_oracle.h"

namespace wavecast::test {

testing::AssertionResult are_results_of(const std::string& function, const std::string& format,
                                        Mode mode,
                                        const std::vector<std::array<uint64_t, 4>>& rows) {
  const Type& from = type_named(format);
  const Type& to = type_named(is_comparison(function) ? "bool" : format);
  for (const auto& [a, b, c, result] : rows) {
    const Rounding exact(exact_result(function, {from.value(a), from.value(b), from.value(c)},
                                      mode.round == WAVECAST_ROUND_DOWN),
                         to);
    if (!exact.gives(result, mode)) {
      return testing::AssertionFailure()
             << function << " of " << from.value(a) << ", " << from.value(b) << ", "
             << from.value(c) << " gave " << to.value(result) << ", not " << exact.result(mode);
    }
  }
  return testing::AssertionSuccess();
}

std::string describe(const Type& type, uint64_t code) {
  const long double value = type.value(code);
  return std::isnan(value)                   ? "nan"
         : std::isinf(value)                 ? "inf"
         : value == 0 && std::signbit(value) ? "-0"
                                             : "other";
}

}  // namespace wavecast::test
