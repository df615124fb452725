// A check made of a list of expressions, which each thread of a kernel evaluates on its own inputs.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "tools/verify/check.h"

namespace wavecast::verify {

// The variables that an expression may use. It also has the thread's index `t`, and `cell`, which
// points to an unsigned of the thread's own that starts as `a`.
struct Operands {
  double x;
  double y;
  float f;
  float g;
  uint32_t a;
  uint32_t b;
  uint32_t c;
};

// One thread's view of its block.
struct ThreadOperands : Operands {
  std::span<const Operands> block;
  size_t t;
  size_t warp_size;
};

struct ExpressionCase {
  std::string expression;
  Dtype dtype;  // the result is taken as a code of this format
  std::function<long double(const ThreadOperands&)> exact;
  double ulps = 0;  // the error allowed, or 0 for `exact` rounded to nearest
};

constexpr size_t kExpressionBlock = 128;

// `includes` goes at the top of the kernel's source.
Check expression_check(const std::string& name, const std::string& includes, std::string what,
                       std::vector<ExpressionCase> cases, size_t blocks);

}  // namespace wavecast::verify
