// Sine and cosine.
#ifndef WAVECAST_MATH_TRIG_H
#define WAVECAST_MATH_TRIG_H

#include "wavecast/math/coefficients.h"
#include "wavecast/math/function.h"

namespace wavecast::math {

// An angle after range reduction: quarters * pi / 2 + rest, modulo 2 pi.
template <class Real>
struct Angle {
  i32 quarters;
  Sum<Real> rest;
};

// Cody-Waite reduction, with pi / 2 in three parts, which is enough for x under 2^17. Subtracting
// the first part's multiple is exact.
WAVECAST_FN Angle<float> reduce_angle(float x) {
  const Sum<float> step = half_pi<float>();
  const auto shifted = multiply_add(x, 1 / step.high, kRounder<float>);
  const float n = kRounder<float> - shifted;
  const Sum<float> middle = two_product(n, step.low);
  const Sum<float> rest = two_sum(multiply_add(n, step.high, x), middle.high);
  return {rounded_integer(shifted),
          ordered_sum(rest.high, rest.low + multiply_add(n, kHalfPiRest, middle.low))};
}

// Payne-Hanek reduction: multiplies x by 2 / pi piece by piece, and drops each product's multiples
// of 4, which are whole turns. x is the sum of the parts, which have up to 24 bits each.
template <class... Parts>
WAVECAST_FN Angle<double> reduce_angle_in_parts(double x, Parts... parts) {
  Sum<double> quarters{0, 0};
  const auto add = [&](double product) WAVECAST_INLINE {
    // A product has 52 bits, so from 2^53 up it is a multiple of 4. Inf and NaN give NaN.
    const double turns = (product + 4 * kRounder<double>)-4 * kRounder<double>;
    const Sum<double> sum = two_sum(quarters.high, product - (product < 0x1p53 ? turns : product));
    quarters = {sum.high, quarters.low + sum.low};
  };
  const auto add_part = [&](double part) WAVECAST_INLINE {
    with_two_over_pi([&](auto... pieces) WAVECAST_INLINE { (add(part * pieces), ...); });
  };
  (add_part(parts), ...);
  const double shifted = quarters.high + kRounder<double>;
  const Sum<double> fraction = two_sum(quarters.high - (shifted - kRounder<double>), quarters.low);
  return {rounded_integer(shifted),
          pick<double>(x < 0.75, {x, 0}, times(fraction, half_pi<double>()))};
}

WAVECAST_FN Angle<double> reduce_angle(double x) { return reduce_angle_in_parts(x, x); }

// The sine of angle + quarters * pi / 2.
template <class Real>
WAVECAST_FN Real sine(Angle<Real> angle, u32 quarters) {
  const Sum<Real> r = angle.rest;
  const Sum<Real> square = two_product(r.high, r.high);
  const Real s = square.high;
  const Sum<Real> parabola = plus<Real>(1, {s / -2, multiply_add(-r.high, r.low, square.low / -2)});
  const Sum<Real> cos{parabola.high, multiply_add(s * s, cos_tail(s), parabola.low)};
  const Sum<Real> sin{r.high, multiply_add(r.high * s, sin_tail(s), r.low * parabola.high)};
  quarters += angle.quarters;
  return flip_sign(join(pick((quarters & 1) != 0, cos, sin)),
                   (quarters & 2) != 0 ? RealTraits<Real>::kSignMask : 0);
}

struct Periodic : Approximate {
  static WAVECAST_FN bool reaches(float x) { return magnitude_of(x) < 0x1p17F; }
};

struct Sin : Periodic {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    return flip_sign(sine(reduce_angle(magnitude_of(x)), 0), sign_of(x));
  }
};

struct Cos : Periodic {
  template <class Real>
  static WAVECAST_FN Real at(Real x) {
    return sine(reduce_angle(magnitude_of(x)), 1);
  }
};

}  // namespace wavecast::math

#endif
