#include "runtime/warm/warm_plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <system_error>

#include "base/error.h"
#include "base/file.h"
#include "runtime/device/device.h"
#include "runtime/manifest/manifest.h"
#include "runtime/spec/parameters.h"

namespace wavecast::runtime {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxJobs = 1'000'000;

// Calls use(job) for each kernel that `words` name, in each of `variants`, or in all if it is
// empty.
template <class Use>
void for_each_op_job(const Words& words, const jit::Destination& destination,
                     const std::vector<std::string>& variants, Use use) {
  const std::vector<Spec> specs = expand_specs(words, destination.target);
  const Op& op = find_op(words.front());
  std::set<std::string_view> chosen;
  for (const std::string& name : variants) {
    chosen.insert(find_variant(op.name, variant_names(op), name));
  }
  for (const Spec& spec : specs) {
    const std::span<const codegen::Variant> all = variants_of(spec, destination.target);
    for (size_t variant = 0; variant < all.size(); ++variant) {
      if (chosen.empty() || chosen.contains(all[variant].name)) {
        use(WarmJob{.program = op.program(spec, variant, destination.target),
                    .destination = destination});
      }
    }
  }
}

size_t count_op_jobs(const Words& words, const jit::Target& target) {
  size_t count = 0;
  for (const Spec& spec : expand_specs(words, target)) count += variants_of(spec, target).size();
  return count;
}

// Aliases and repeats in a parameter's list count once, so each list is expanded, alone and for an
// empty kernel, to see how many values it has.
size_t count_user_jobs(const Words& parameters, const jit::Target& target) {
  const jit::UserCode empty{.files = {jit::SourceFile{}}, .entry = "kernel"};
  size_t count = 1;
  for (const std::string& parameter : parameters) {
    count *= user_programs(empty, {parameter}, target).size();
    check_combinations(count);
  }
  return count;
}

// Counting needs no generated source, so a manifest that is too long is refused before it costs
// minutes and gigabytes.
void check_job_count(const std::vector<ManifestItem>& items,
                     const std::vector<jit::Destination>& destinations) {
  size_t count = 0;
  for (const ManifestItem& item : items) {
    in_context(fmt::format("line {}", item.line), [&] {
      for (const jit::Destination& destination : destinations) {
        count += item.code || item.file ? count_user_jobs(item.words, destination.target)
                                        : count_op_jobs(item.words, destination.target);
        if (count > kMaxJobs) {
          reject(
              "the lines so far make {} code objects, and the limit is {} code objects in all: "
              "split the manifest, or give fewer targets",
              count, kMaxJobs);
        }
      }
    });
  }
}

// The paths in a manifest are relative to its own folder.
jit::UserCode read_listed_file(jit::UserSource source, const fs::path& manifest_folder) {
  source.file_name = manifest_folder / source.file_name;
  for (fs::path& include : source.include_dirs) include = manifest_folder / include;
  try {
    return read_user_code(std::move(source));
  } catch (const std::system_error& error) {
    reject("{}", error.what());
  }
}

template <class Use>
void for_each_listed_job(const ManifestItem& item, const fs::path& manifest_folder,
                         const std::vector<jit::Destination>& destinations, Use use) {
  const std::optional<jit::UserCode> code =
      item.file ? read_listed_file(*item.file, manifest_folder) : item.code;
  for (const jit::Destination& destination : destinations) {
    if (code) {
      for (WarmJob& job : plan_warm(*code, item.words, destination)) use(std::move(job));
    } else {
      for_each_op_job(item.words, destination, {}, use);
    }
  }
}

}  // namespace

std::vector<WarmJob> plan_warm(const Words& words, const jit::Destination& destination,
                               const std::vector<std::string>& variants) {
  std::vector<WarmJob> jobs;
  for_each_op_job(words, destination, variants,
                  [&](WarmJob job) { jobs.push_back(std::move(job)); });
  return jobs;
}

std::vector<WarmJob> plan_warm(const jit::UserCode& code, const Words& parameters,
                               const jit::Destination& destination) {
  const jit::Destination gpu_form = in_gpu_form(destination);
  std::vector<WarmJob> jobs;
  for (jit::Program& program : user_programs(code, parameters, gpu_form.target)) {
    jobs.push_back({.program = std::move(program), .destination = gpu_form});
  }
  return jobs;
}

std::vector<WarmJob> plan_manifest(const fs::path& path,
                                   const std::vector<jit::Destination>& destinations) {
  const std::string text = read_stream(path, kMaxManifestSize);
  return in_context(path == "-" ? "the manifest" : path.string(), [&] {
    const std::vector<ManifestItem> items = parse_manifest(text);
    check_job_count(items, destinations);
    std::vector<WarmJob> jobs;
    uint64_t source_bytes = 0;
    const auto add = [&](WarmJob job) {
      source_bytes += job.program.size();
      check_source_size(source_bytes);
      jobs.push_back(std::move(job));
    };
    for (const ManifestItem& item : items) {
      in_context(fmt::format("line {}", item.line),
                 [&] { for_each_listed_job(item, path.parent_path(), destinations, add); });
    }
    return jobs;
  });
}

jit::UserCode read_user_code(jit::UserSource source) {
  source.text = read_file(source.file_name, kMaxManifestSize);
  source.include_dirs.insert(source.include_dirs.begin(),
                             fs::absolute(source.file_name).parent_path());
  return jit::resolve_includes(std::move(source));
}

std::vector<WarmJob> distinct_jobs(std::vector<WarmJob> jobs, size_t index, size_t count) {
  std::map<Digest, size_t> position_by_key;
  for (size_t position = 0; position < jobs.size(); ++position) {
    const WarmJob& job = jobs[position];
    position_by_key.emplace(jit::CacheKeys(job.program, job.destination.target).of_any_version(),
                            position);
  }
  std::set<size_t> chosen;
  size_t rank = 0;
  for (const auto& [key, position] : position_by_key) {
    if (rank++ % count == index % count) chosen.insert(position);
  }
  std::vector<WarmJob> shard;
  shard.reserve(chosen.size());
  for (const size_t position : chosen) shard.push_back(std::move(jobs[position]));
  return shard;
}

}  // namespace wavecast::runtime
