// The quantisers' division, against the host's own.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "tests/support/support.h"

namespace wavecast::test {
namespace {

constexpr const char* kDivisions = R"(
#define WAVECAST_LANES 8
#include "wavecast/threads.h"
#include "wavecast/math/divider.h"
#include "wavecast/stages/division.h"
using namespace wavecast;

WAVECAST_GLOBAL void divide_any(const u32* x, const float* divisors, u32* quotients, u64 count) {
  for (u64 i = 0; i < count; ++i) {
    Pack<32, 1> one{};
    one.set(0, x[i]);
    quotients[i] = math::Divider(divisors[i])(one).get(0);
  }
}

WAVECAST_GLOBAL void divide_moderate(const float* x, const float* y, float* quotients, u64 count) {
  for (u64 i = 0; i < count; ++i) quotients[i] = stages::divide(x[i], y[i], stages::reciprocal(y[i]));
}

WAVECAST_GLOBAL void refine(const float* x, float* estimates, u64 count) {
  for (u64 i = 0; i < count; ++i) estimates[i] = stages::refine_reciprocal(x[i], estimates[i]);
})";

class Divider : public testing::Test {
 protected:
  void add(float dividend, float divisor) {
    dividends_.push_back(dividend);
    divisors_.push_back(divisor);
  }

  // stages::divide takes only operands of a moderate size, and math::Divider any.
  enum class Operands : uint8_t { moderate, any };

  void check(Operands operands) {
    check_with("divide_any");
    if (operands == Operands::moderate) check_with("divide_moderate");
    dividends_.clear();
    divisors_.clear();
  }

  [[nodiscard]] Function compile(const char* entry) const {
    return context_.compile({.text = kDivisions, .entry = entry});
  }

 private:
  void check_with(const char* entry) {
    std::vector<float> quotients(dividends_.size());
    compile(entry).launch({}, dividends_.data(), divisors_.data(), quotients.data(),
                          quotients.size());
    for (size_t i = 0; i < quotients.size(); ++i) {
      const float exact = dividends_[i] / divisors_[i];
      if (!serves_for(quotients[i], exact, dividends_[i], divisors_[i])) {
        FAIL() << entry << ": " << std::hexfloat << dividends_[i] << " / " << divisors_[i]
               << " gave " << quotients[i];
      }
    }
    EXPECT_FALSE(quotients.empty());
  }

  static bool serves_for(float got, float exact, float dividend, float divisor) {
    if (std::isnan(exact) || std::isnan(got)) return std::isnan(exact) && std::isnan(got);
    if (std::signbit(got) != std::signbit(exact)) return false;
    if (dividend != 0 && divisor != 0 && std::isfinite(dividend) && std::isfinite(divisor)) {
      if (std::abs(exact) < 0x1p-70F) return std::abs(got) <= 0x1p-70F;
      if (std::abs(exact) > 0x1p100F) return std::abs(got) >= 0x1p100F;
    }
    return got == exact;
  }

  Context context_;
  std::vector<float> dividends_;
  std::vector<float> divisors_;
};

// The corrected guess is within 3 * 2^-24 ulp of X / Y, for significands X and Y of 24 bits. So it
// can round wrongly only if 2^j X = M Y + k, for an odd M of 25 bits, j = 24 or 25, and |k| <= 6.
TEST_F(Divider, RoundsTheQuotientsThatLieNextToATie) {
  for (uint32_t y = (1 << 24) - 1; y >= 1 << 23; --y) {
    const int zeros = std::countr_zero(y);
    uint32_t inverse = y >> zeros;  // of Y's odd part, modulo 2^32, by Newton's method
    for (int step = 0; step < 4; ++step) inverse *= 2 - (y >> zeros) * inverse;
    for (const int j : {24, 25}) {
      const int64_t period = int64_t{1} << (j - zeros);
      for (int k = -8; k <= 8; ++k) {
        if (k == 0 || k % (1 << zeros) != 0) continue;
        const int64_t least = (-k >> zeros) * int64_t{inverse} & (period - 1);
        for (int64_t m = least; m < 1 << 25; m += period) {
          if (m >= 1 << 24) add(static_cast<float>((m * y + k) >> j), static_cast<float>(y));
        }
      }
    }
    if (y % (1 << 16) == 0) check(Operands::moderate);
  }
  add(1, 3);
  check(Operands::moderate);
}

// A GPU's instruction may give either float that lies within 1 ulp of the reciprocal.
TEST_F(Divider, RefinesEveryEstimateOfEveryReciprocal) {
  std::vector<float> x;
  std::vector<float> estimates;
  for (uint32_t bits = 0x3F800000; bits < 0x40000000; ++bits) {
    const auto divisor = std::bit_cast<float>(bits);
    const float nearest = 1 / divisor;
    x.insert(x.end(), 2, divisor);
    estimates.push_back(nearest);
    estimates.push_back(std::nextafter(nearest, nearest > 1 / double{divisor} ? 0.0F : 2.0F));
  }
  compile("refine").launch({}, x.data(), estimates.data(), x.size());
  for (size_t i = 0; i < x.size(); ++i) {
    if (estimates[i] != 1 / x[i]) FAIL() << std::hexfloat << x[i] << " gave " << estimates[i];
  }
}

TEST_F(Divider, TakesOperandsOfAnySize) {
  using Limits = std::numeric_limits<float>;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): runs must repeat.
  std::vector<float> operands;
  for (const float x : {0.0F, Limits::denorm_min(), 3 * Limits::denorm_min(), Limits::min(), 1.0F,
                        Limits::max(), Limits::infinity(), Limits::quiet_NaN()}) {
    operands.insert(operands.end(), {x, -x});
  }
  // Each sign and exponent, and subnormals of each length.
  for (uint32_t top = 0; top < 1024; ++top) {
    operands.push_back(std::bit_cast<float>(top << 22 | static_cast<uint32_t>(random()) >> 10));
  }
  for (int shift = 9; shift < 32; ++shift) {
    operands.push_back(std::bit_cast<float>(static_cast<uint32_t>(random()) >> shift));
  }
  for (const float dividend : operands) {
    for (const float divisor : operands) add(dividend, divisor);
  }
  check(Operands::any);
}

}  // namespace
}  // namespace wavecast::test
