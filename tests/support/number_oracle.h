// Judgements for code that is built with -ffast-math, and so cannot tell a NaN or -0 itself.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <string>
#include <vector>

#include "tests/support/oracle.h"

namespace wavecast::test {

// Each row has the codes of three operands and of the result.
testing::AssertionResult are_results_of(const std::string& function, const std::string& format,
                                        Mode mode,
                                        const std::vector<std::array<uint64_t, 4>>& rows);

// "nan", "inf", "-0" or "other".
std::string describe(const Type& type, uint64_t code);

}  // namespace wavecast::test
