// The parsed command line, and the exit statuses.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "runtime/spec/spec.h"
#include "tools/cli/convert/options.h"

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
  int jobs = 0;  // checks or threads at a time; 0 for the default
  double timeout = std::numeric_limits<double>::infinity();  // in seconds, for one check
  bool serves_checks = false;      // set in the child processes of `verify`
  std::vector<std::string> files;  // manifests or bundles
  std::string shard;
  std::string max_size;
  std::optional<double> unused_days;
  ConvertOptions convert;

  // The one --target, or an empty string for the default device.
  [[nodiscard]] std::string target() const { return targets.empty() ? "" : targets.front(); }
};

// The I and N of --shard I/N. An I of N means the same part as 0. No text means 0/1.
std::pair<size_t, size_t> parse_shard(std::string_view text);

}  // namespace wavecast::cli
