#include "tools/cli/convert/destination.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/error.h"
#include "base/fields.h"
#include "base/size.h"
#include "base/text.h"
#include "tools/checkpoint/json_file.h"
#include "tools/cli/convert/model_config.h"
#include "tools/cli/output_file.h"

namespace wavecast::cli::convert {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRecordsName = ".wavecast-convert";

// A source that was written anew has other sizes or dates, even if its tensors are the same in
// shape.
std::string fingerprint_of(const Plan& plan) {
  std::string text = join_fields({wavecast_version(), plan.config_text, plan.encoding.search});
  for (const checkpoint::TensorFile* shard : plan.model.checkpoint.shards()) {
    text += fmt::format("{} {};", shard->mapping().bytes().size(),
                        fs::last_write_time(shard->path()).time_since_epoch().count());
  }
  for (const Shard& shard : plan.shards) text += Digest::of(shard.layout.header).view();
  return Digest::of(text).hex();
}

void write_file(const fs::path& path, std::string_view bytes) {
  fs::create_directories(path.parent_path());
  OutputFile file(path, OutputFile::Links::replaced);
  file.write(bytes);
  file.commit();
}

// Makes the folder's entries so far outlast a power cut. Not every file system can.
void sync_folder(const fs::path& folder) {
  const FileDescriptor descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  fsync(descriptor.get());
}

std::string index_text(const Plan& plan) {
  nlohmann::json weight_map;
  uint64_t total = 0;
  for (const Shard& shard : plan.shards) {
    for (const auto& [name, offset] : shard.layout.offsets) weight_map[name] = shard.name;
    total += shard.layout.size - shard.layout.header.size();
  }
  return checkpoint::json_text({{"metadata", {{"total_size", total}}}, {"weight_map", weight_map}});
}

fs::path nearest_existing(fs::path path) {
  while (!fs::exists(fs::symlink_status(path))) path = path.parent_path();
  return path;
}

}  // namespace

Destination::Destination(fs::path folder, const Plan& plan)
    : folder_(std::move(folder)),
      records_(folder_ / kRecordsName / fingerprint_of(plan)),
      plan_(plan),
      existed_(fs::exists(folder_)) {
  if (folder_.empty()) reject("the destination's name is empty");
  const fs::path resolved = fs::weakly_canonical(fs::absolute(folder_));
  if (*resolved.lexically_relative(fs::canonical(plan.model.folder)).begin() != "..") {
    reject("the destination '{}' is the source, or lies inside it: choose a new folder",
           folder_.string());
  }
  const fs::path existing = nearest_existing(resolved);
  if (!fs::is_directory(existing)) {
    fail(WAVECAST_IO_ERROR, "'{}' is not a folder", existing.string());
  }
  if (access(existing.c_str(), W_OK) != 0) throw_errno("cannot write", existing);
  check_is_ours();
}

void Destination::check_is_ours() const {
  // Another job makes the records' folder before anything else, so list in the opposite order.
  std::vector<std::string> entries = names_in(folder_);
  const std::vector<std::string> claims = names_in(records_.parent_path());
  std::erase_if(entries, [](const std::string& name) {
    return name.starts_with('.') || name == "lost+found";
  });
  if (std::ranges::any_of(claims, [&](const std::string& claim) {
        return claim != records_.filename() && Digest::from_hex(claim);
      })) {
    fail(WAVECAST_IO_ERROR,
         "{} holds a conversion with other options, or of a source that has changed: remove it, or "
         "choose a new folder",
         folder_.string());
  }
  if (!entries.empty() && !fs::exists(records_)) {
    fail(WAVECAST_IO_ERROR, "{} has files already, such as {}: choose a new or empty folder",
         folder_.string(), list_some({entries[0]}));
  }
}

std::optional<std::vector<ErrorSums>> Destination::finished(const Shard& shard) const {
  std::error_code missing;
  if (fs::file_size(path_of(shard), missing) != shard.layout.size) return std::nullopt;
  std::vector<ErrorSums> errors;
  try {
    const nlohmann::json record = checkpoint::read_json(records_ / (shard.name + ".json"));
    for (const nlohmann::json& sums : record.at("errors")) {
      errors.push_back({sums.at(0), sums.at(1)});
    }
  } catch (const std::exception&) {
    return std::nullopt;
  }
  return errors.size() == shard.steps.size() ? std::optional(errors) : std::nullopt;
}

void Destination::check_space(uint64_t bytes) const {
  const fs::space_info space = fs::space(nearest_existing(fs::absolute(folder_)));
  // Some network file systems report a capacity of 0.
  if (space.capacity > 0 && bytes > (geteuid() == 0 ? space.free : space.available)) {
    fail(WAVECAST_IO_ERROR, "{} needs {}, but its file system has only {} free", folder_.string(),
         size_text(bytes), size_text(space.available));
  }
}

void Destination::begin() const {
  fs::create_directories(records_);
  try {
    check_is_ours();
  } catch (const Error&) {
    abandon_if_empty();
    throw;
  }
  fs::remove(folder_ / kConfigName);
}

void Destination::record(const Shard& shard, const std::vector<ErrorSums>& errors) const {
  nlohmann::json all = nlohmann::json::array();
  for (const ErrorSums& sums : errors) all.push_back({sums.squared_errors, sums.squared_values});
  write_file(records_ / (shard.name + ".json"), nlohmann::json{{"errors", all}}.dump());
}

void Destination::abandon_if_empty() const {
  // Only an empty folder can be removed.
  if (rmdir(records_.c_str()) == 0 && rmdir(records_.parent_path().c_str()) == 0 && !existed_) {
    rmdir(folder_.c_str());
  }
}

void Destination::complete(const SideFiles& files) const {
  const auto is_missing = [&](const std::string& name) { return !fs::exists(folder_ / name); };
  const bool is_partial = is_missing(kConfigName);
  for (const std::string& name : files.copied) {
    if (is_partial || is_missing(name)) {
      write_file(folder_ / name, read_file(plan_.model.folder / name));
    }
  }
  const std::string index(checkpoint::kIndexName);
  if (is_partial || is_missing(index)) write_file(folder_ / index, index_text(plan_));
  if (!is_partial) return;
  sync_folder(folder_);
  write_file(folder_ / kConfigName, plan_.config_text);
}

}  // namespace wavecast::cli::convert
