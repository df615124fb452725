// Expands specs, users' kernels and manifests into the list of code objects to build.
#pragma once

#include <filesystem>
#include <vector>

#include "jit/lookup.h"
#include "jit/user/user_source.h"
#include "runtime/spec/spec.h"

namespace wavecast::runtime {

// One code object.
struct WarmJob {
  jit::Program program;
  jit::Destination destination;
};

// Each distinct kernel that the words name, in each of `variants`, or in all if that is empty.
std::vector<WarmJob> plan_warm(const Words& words, const jit::Destination& destination,
                               const std::vector<std::string>& variants = {});

// A user's kernel, with each combination of the parameters' values.
std::vector<WarmJob> plan_warm(const jit::UserCode& code, const Words& parameters,
                               const jit::Destination& destination);

// Every item of a manifest, for each destination. "-" is standard input.
std::vector<WarmJob> plan_manifest(const std::filesystem::path& path,
                                   const std::vector<jit::Destination>& destinations);

// Reads source.file_name, and looks for headers beside it first.
jit::UserCode read_user_code(jit::UserSource source);

// Drops repeated jobs, and returns shard `index` of `count`. An index of `count` means shard 0, so
// that shards can be numbered from 1 too. A job's shard does not depend on the order of `jobs`.
std::vector<WarmJob> distinct_jobs(std::vector<WarmJob> jobs, size_t index = 0, size_t count = 1);

}  // namespace wavecast::runtime
