// `run` works from an op's declaration alone. An op that wants more has a file
// tools/cli/run/ops/NAME.cpp, which the build finds by its name. That file defines
// `extern "C" constinit const RunHooks NAME_run_hooks`.
#pragma once

#include <memory>

#include "tools/cli/run/report.h"

namespace wavecast::cli {

struct RunHooks {
  // A format that an elementwise op accepts, so that its other keys can be checked before the
  // input file is read.
  Dtype usual_from = Dtype::f32;
  // Replaces plan_elementwise or plan_rows. May be null.
  std::vector<RunStep> (*plan)(const RunRequest& request) = nullptr;
  // Replaces the plain RunReport. May be null.
  std::unique_ptr<RunReport> (*make_report)() = nullptr;
};

// An op with no such file gets the defaults.
RunHooks hooks_of(const runtime::Op& op);

}  // namespace wavecast::cli
