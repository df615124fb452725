#include "runtime/warm_plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <system_error>

#include "cache/file.h"
#include "jit/error.h"
#include "runtime/device.h"
#include "runtime/manifest.h"
#include "runtime/parameters.h"

namespace wavecast::runtime {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxJobs = 1'000'000;

void add_item(ManifestItem& item, const fs::path& folder,
              const std::vector<jit::Destination>& destinations, std::vector<WarmJob>& jobs) {
  if (item.file) {
    item.file->file_name = folder / item.file->file_name;
    for (fs::path& include : item.file->include_dirs) include = folder / include;
    try {
      item.code = read_user_code(*item.file);
    } catch (const std::system_error& error) {
      reject("{}", error.what());
    }
  }
  for (const jit::Destination& destination : destinations) {
    std::ranges::move(item.code ? plan_warm(*item.code, item.words, destination)
                                : plan_warm(item.words, destination),
                      std::back_inserter(jobs));
    if (jobs.size() > kMaxJobs) reject("the limit is {} code objects in all", kMaxJobs);
  }
}

}  // namespace

std::vector<WarmJob> plan_warm(const Words& words, const jit::Destination& destination,
                               const std::vector<std::string>& variants) {
  const std::vector<Spec> specs = expand_specs(words, destination.target);
  const Op& op = find_op(words.front());
  std::set<std::string_view> chosen;
  for (const std::string& name : variants) {
    chosen.insert(find_variant(op.name, variant_names(op), name));
  }
  std::vector<WarmJob> jobs;
  for (const Spec& spec : specs) {
    const std::span<const codegen::Variant> all = variants_of(spec, destination.target);
    for (size_t variant = 0; variant < all.size(); ++variant) {
      if (chosen.empty() || chosen.contains(all[variant].name)) {
        jobs.push_back(
            {.program = op.program(spec, variant, destination.target), .destination = destination});
      }
    }
  }
  return jobs;
}

std::vector<WarmJob> plan_warm(const jit::UserCode& code, const Words& parameters,
                               const jit::Destination& destination) {
  const jit::Destination lanes = in_gpu_form(destination);
  std::vector<WarmJob> jobs;
  for (jit::Program& program : user_programs(code, parameters, lanes.target)) {
    jobs.push_back({.program = std::move(program), .destination = lanes});
  }
  return jobs;
}

std::vector<WarmJob> plan_manifest(const fs::path& path,
                                   const std::vector<jit::Destination>& destinations) {
  const std::string text = cache::read_stream(path, kMaxManifestSize);
  return in_context(path == "-" ? "the manifest" : path.string(), [&] {
    std::vector<WarmJob> jobs;
    uint64_t bytes = 0;
    for (ManifestItem& item : parse_manifest(text)) {
      in_context(fmt::format("line {}", item.line), [&] {
        const size_t first = jobs.size();
        add_item(item, path.parent_path(), destinations, jobs);
        for (const WarmJob& job : std::span(jobs).subspan(first)) bytes += job.program.size();
        check_source_size(bytes);
      });
    }
    return jobs;
  });
}

jit::UserCode read_user_code(jit::UserSource source) {
  source.text = cache::read_file(source.file_name, kMaxManifestSize);
  source.include_dirs.insert(source.include_dirs.begin(),
                             fs::absolute(source.file_name).parent_path());
  return jit::gather(std::move(source));
}

std::vector<WarmJob> distinct_jobs(std::vector<WarmJob> jobs, size_t index, size_t count) {
  std::map<cache::Digest, size_t> places;
  for (size_t place = 0; place < jobs.size(); ++place) {
    const WarmJob& job = jobs[place];
    places.emplace(jit::Keys(job.program, job.destination.target).of_any_version(), place);
  }
  std::set<size_t> chosen;
  size_t rank = 0;
  for (const auto& [key, place] : places) {
    if (rank++ % count == index % count) chosen.insert(place);
  }
  std::vector<WarmJob> part;
  part.reserve(chosen.size());
  for (const size_t place : chosen) part.push_back(std::move(jobs[place]));
  return part;
}

}  // namespace wavecast::runtime
