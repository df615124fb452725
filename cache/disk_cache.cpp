#include "cache/disk_cache.h"

#include <unistd.h>

#include <system_error>

#include "cache/file.h"

namespace wavecast::cache {

std::filesystem::path DiskCache::path_of(const Digest& key) const {
  const std::string name = key.hex();
  return folder_ / name.substr(0, 2) / (name + ".wavecast");
}

std::optional<Entry> DiskCache::load(const Digest& key) const {
  if (folder_.empty()) return std::nullopt;
  const std::filesystem::path path = path_of(key);
  // Most probes are for absent files, and an exception costs more than this call.
  if (access(path.c_str(), F_OK) != 0) return std::nullopt;
  try {
    return deserialize(key, read_file(path));
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

void DiskCache::store(const Digest& key, const Entry& entry) const {
  if (folder_.empty()) {
    throw std::system_error(std::make_error_code(std::errc::no_such_file_or_directory),
                            "there is no home folder to hold the cache");
  }
  const std::filesystem::path path = path_of(key);
  std::error_code error;
  std::filesystem::create_directories(path.parent_path(), error);
  if (error) throw std::system_error(error, "cannot create '" + path.parent_path().string() + "'");
  AtomicFile file(path);
  file.write(serialize(key, entry));
  file.commit();
}

}  // namespace wavecast::cache
