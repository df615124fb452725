#include "tools/cli/run/hooks.h"

namespace wavecast::cli {

// The build lists the files of tools/cli/run/ops in run_hook_files.inc.
#define WAVECAST_FILE(file) extern "C" const RunHooks file##_run_hooks;
#include "run_hook_files.inc"
#undef WAVECAST_FILE

RunHooks hooks_of(const runtime::Op& op) {
#define WAVECAST_FILE(file) \
  if (op.name == #file) return file##_run_hooks;
#include "run_hook_files.inc"
#undef WAVECAST_FILE
  return {};
}

}  // namespace wavecast::cli
