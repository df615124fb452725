// What there is to warm.
#pragma once

#include <filesystem>
#include <vector>

#include "jit/lookup.h"
#include "jit/user_source.h"
#include "runtime/spec.h"

namespace wavecast::runtime {

// One code object.
struct WarmJob {
  jit::Program program;
  jit::Destination destination;
};

// Each distinct kernel that the words name, in those variants, or in all if none is named.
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

// Part `index` of `count`, where `count` is the same part as 0. Each distinct job is in one part,
// whatever order the jobs come in.
std::vector<WarmJob> distinct_jobs(std::vector<WarmJob> jobs, size_t index = 0, size_t count = 1);

}  // namespace wavecast::runtime
