// The subcommands that work on the compilers and the cache, behind the public API. Each returns the
// exit status, or throws.
#pragma once

#include "runtime/context.h"
#include "tools/cli/arguments.h"

namespace wavecast::cli {

int info(runtime::Context& context, const Arguments& arguments);
int warm(runtime::Context& context, const Arguments& arguments);
int show(runtime::Context& context, const Arguments& arguments);

int cache_stats(runtime::Context& context, const Arguments& arguments);
int cache_list(runtime::Context& context, const Arguments& arguments);
int cache_verify(runtime::Context& context, const Arguments& arguments);
int cache_prune(runtime::Context& context, const Arguments& arguments);
int cache_clear(runtime::Context& context, const Arguments& arguments);
int cache_export(runtime::Context& context, const Arguments& arguments);
int cache_import(runtime::Context& context, const Arguments& arguments);

}  // namespace wavecast::cli
