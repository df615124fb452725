#pragma once

#include <string>
#include <vector>

namespace wavecast::cli {

// The flags of `convert`, as they were given.
struct ConvertOptions {
  std::string source;
  std::string destination;
  std::string to;  // empty for --fnuz alone
  bool fnuz = false;
  bool asymmetric = false;
  int group = 0;  // 0 for the default
  std::string search = "none";
  std::vector<std::string> ignore;
  std::vector<std::string> include;
  std::string max_shard_size = "5GB";
  bool dry_run = false;
};

}  // namespace wavecast::cli
