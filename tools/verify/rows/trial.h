// One Problem, run any number of times against its reference.
#pragma once

#include "tools/verify/check.h"
#include "tools/verify/rows/arranged_call.h"

namespace wavecast::verify::rows {

// For a fused spec, the op that comes before the quantising.
std::optional<runtime::Spec> first_op_of(const runtime::Spec& spec);

class Trial {
 public:
  // A fused kernel has to quantise just what its first op gives alone, so that is run and checked
  // here.
  Trial(runtime::Context& context, const runtime::Kernel& kernel, Problem problem, Tally& tally);

  // Every later run, with any kernel of the same spec, has to give the same bits as the first.
  void run(runtime::Kernel& kernel, const Arrangement& arrangement = {});

 private:
  void compare(const Outcome& outcome, const std::string& how);

  Problem problem_;
  Expectations expected_;
  Tally& tally_;
};

// Specs that between them use every scheme and option.
std::set<runtime::Spec> standard_specs(const std::string& op, const jit::Target& target);

}  // namespace wavecast::verify::rows
