#pragma once

#include "tools/cli/convert/error_sums.h"
#include "tools/cli/convert/plan.h"
#include "tools/cli/convert/side_files.h"

namespace wavecast::cli::convert {

// The folder that a conversion writes, perhaps over several runs and in several jobs at once.
//
// Every file appears by a rename, and config.json comes last, so no engine loads a partial model.
// Each finished shard has a record of its errors in .wavecast-convert/FINGERPRINT. The fingerprint
// covers the plan and the source, so the shards of two conversions are never mixed.
class Destination {
 public:
  // Checks that the folder may be written, and changes nothing.
  Destination(std::filesystem::path folder, const Plan& plan);

  // The errors of a shard's steps, or nothing if the shard is not finished.
  [[nodiscard]] std::optional<std::vector<ErrorSums>> finished(const Shard& shard) const;
  [[nodiscard]] std::filesystem::path path_of(const Shard& shard) const {
    return folder_ / shard.name;
  }

  void check_space(uint64_t bytes) const;
  // Claims the folder for writing shards, and marks the model as partial.
  void begin() const;
  void record(const Shard& shard, const std::vector<ErrorSums>& errors) const;
  // Removes the claim if nothing has been written, so that another conversion may use the folder.
  void abandon_if_empty() const;
  // Call once every shard is finished. It does nothing if the model is whole already.
  void complete(const SideFiles& files) const;

 private:
  void check_is_ours() const;

  std::filesystem::path folder_;
  std::filesystem::path records_;
  const Plan& plan_;
  bool existed_;
};

}  // namespace wavecast::cli::convert
