// `kernel file=F entry=E NAME=value...`: how warm and show name a user's kernel.
#pragma once

#include <optional>

#include "jit/user/user_source.h"
#include "tools/cli/commands.h"

namespace wavecast::cli {

struct UserKernel {
  jit::UserCode code;
  runtime::Words parameters;
};

// Nothing if the words name an op.
std::optional<UserKernel> user_kernel(const Arguments& arguments);

}  // namespace wavecast::cli
