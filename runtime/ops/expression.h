// The expressions of `map`. docs/ops.md gives the grammar.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/formats.h"
#include "runtime/ops/functions.h"

namespace wavecast::runtime {

struct Expression {
  struct Input {
    std::string name;
    size_t column;  // of its first use, from 1
  };

  struct Cast {
    Dtype to;
    bool may_saturate;  // as the cast op does by default

    bool operator==(const Cast&) const = default;
  };

  // It gives an input, a constant, a function of earlier steps, or one of them in another format.
  struct Step {
    std::variant<size_t, float, const MathFunction*, Cast> what;
    std::vector<size_t> arguments;

    bool operator==(const Step&) const = default;
  };

  std::vector<Input> inputs;  // in the order of their first use
  std::vector<Step> steps;    // the last gives the result

  static Expression parse(std::string_view text);
};

// `column` counts from 1.
[[noreturn]] void reject_at(std::string_view text, size_t column, const std::string& problem);

}  // namespace wavecast::runtime
