// The subcommands. Each returns the exit status, or throws.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "runtime/context.h"
#include "runtime/spec.h"

namespace wavecast::cli {

constexpr int kDone = 0;
constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

struct Arguments {
  std::vector<std::string> command_line;  // as it was given
  runtime::Words words;
  std::vector<std::string> targets;  // only `warm` takes more than one
  std::vector<std::string> variants;
  std::vector<std::string> include_dirs;
  std::vector<std::string> options;
  bool hip_header = false;
  bool json = false;
  std::optional<std::string> shape;
  bool source = false;
  bool assembly = false;
  std::string binary;
  std::string input;
  std::string output;
  bool exhaustive = false;
  int processes = 0;                                         // 0 for the default
  double timeout = std::numeric_limits<double>::infinity();  // in seconds, for one check
  bool serves_checks = false;
  std::vector<std::string> files;  // manifests or bundles
  std::string shard;
  std::string max_size;
  std::optional<double> unused_days;

  // Empty for the default.
  [[nodiscard]] std::string target() const { return targets.empty() ? "" : targets.front(); }
};

int info(runtime::Context& context, const Arguments& arguments);
int warm(runtime::Context& context, const Arguments& arguments);
int show(runtime::Context& context, const Arguments& arguments);
int run(runtime::Context& context, const Arguments& arguments);
int verify(runtime::Context& context, const Arguments& arguments);

int cache_stats(runtime::Context& context, const Arguments& arguments);
int cache_list(runtime::Context& context, const Arguments& arguments);
int cache_verify(runtime::Context& context, const Arguments& arguments);
int cache_prune(runtime::Context& context, const Arguments& arguments);
int cache_clear(runtime::Context& context, const Arguments& arguments);
int cache_export(runtime::Context& context, const Arguments& arguments);
int cache_import(runtime::Context& context, const Arguments& arguments);

}  // namespace wavecast::cli
