// The subcommands that launch kernels. They do so through the public API, as users do. Each returns
// the exit status, or throws.
#pragma once

#include "tools/cli/arguments.h"
#include "wavecast/wavecast.hpp"

namespace wavecast::cli {

int run(const Context& context, const Arguments& arguments);
int convert_model(const Context& context, const Arguments& arguments);
int verify(const Context& context, const Arguments& arguments);

}  // namespace wavecast::cli
