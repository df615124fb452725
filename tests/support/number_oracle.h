// Checks for tests that are built with -ffast-math, and so cannot detect a NaN or -0 themselves.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <vector>

#include "tests/support/oracle.h"

namespace wavecast::test {

// Whether each row, the codes of three operands and then of a result, is what `function` gives.
testing::AssertionResult are_results_of(const std::string& function, const std::string& format,
                                        Mode mode,
                                        const std::vector<std::array<uint64_t, 4>>& rows);

// Classifies a code as "nan", "inf", "-0" or "other".
std::string describe(const Type& type, uint64_t code);

}  // namespace wavecast::test
