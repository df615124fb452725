// The expressions of `map`. docs/ops.md gives the grammar.
#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/elementwise/functions.h"
#include "runtime/tensor/formats.h"

namespace wavecast::runtime {

struct Expression {
  struct Input {
    std::string name;
    size_t column;  // where the name first appears, counting from 1
  };

  struct Cast {
    Dtype to;
    bool may_saturate;  // true: saturate if the cast op would by default; false: as in i8_nosat

    bool operator==(const Cast&) const = default;
  };

  // An index into `inputs`, a constant, or a function or cast of the earlier steps in `arguments`.
  struct Step {
    std::variant<size_t, float, const MathFunction*, Cast> what;
    std::vector<size_t> arguments;

    bool operator==(const Step&) const = default;
  };

  std::vector<Input> inputs;  // in the order of their first use
  std::vector<Step> steps;    // the last gives the result

  static Expression parse(std::string_view text);
};

// Throws an error that shows the expression with a caret under `column`, which counts from 1.
[[noreturn]] void reject_at(std::string_view text, size_t column, const std::string& problem);

}  // namespace wavecast::runtime
