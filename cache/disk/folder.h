#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "cache/disk/trust.h"
#include "cache/entry.h"

namespace wavecast::cache {

enum class Health : uint8_t { good, absent, damaged, newer, untrusted, unreadable };

struct LoadResult {
  Health health = Health::absent;
  Entry entry{};        // set if the health is good
  std::string problem;  // set if the health is neither good nor absent
};

struct EntryFile {
  Digest key;
  uint64_t size;
  FileTime last_used;     // its mtime, which a hit sets
  FileTime last_changed;  // its ctime, which a copy cannot carry over from another machine
};

// What a load does besides reading.
enum class LoadMode : uint8_t {
  inspect,  // changes nothing
  serve,    // marks a good entry as used, and removes a damaged one
};

// A folder with one file per key. Any number of threads and processes may share it.
class Folder {
 public:
  Folder(const std::filesystem::path& path, Trust trust)
      : path_(path.string()), trust_(std::move(trust)) {}

  [[nodiscard]] std::filesystem::path path() const { return path_; }
  [[nodiscard]] std::filesystem::path path_of(const Digest& key) const;

  [[nodiscard]] LoadResult load(const Digest& key, LoadMode mode = LoadMode::inspect) const;

  // The regular files that have an entry's name and place. Links are not followed.
  [[nodiscard]] std::vector<EntryFile> files() const;

  // files(), after correcting on disk each date that lies in the future. Left alone, such an entry
  // would pass for the most recently used, and for too young to prune, until that date came.
  [[nodiscard]] std::vector<EntryFile> files_with_corrected_dates() const;

  // create, store and remove throw std::system_error.

  // Makes the folder if it is missing, and checks that nobody else can write to it.
  void create(mode_t mode) const;
  // Replaces the key's file atomically, and returns by how much the folder has grown.
  int64_t store(const Entry& entry) const;  // NOLINT(modernize-use-nodiscard)
  void remove(const Digest& key) const;

  // `mode` without write access for the group and others, unless everyone is trusted.
  [[nodiscard]] mode_t trusted_mode(mode_t mode) const {
    return trust_.everyone ? mode : mode & 0755;
  }

  // Trust::untrusted_writer for the folder itself. Empty if the folder is missing.
  [[nodiscard]] std::string untrusted_writer() const;

 private:
  void make_trusted_folder(const std::filesystem::path& path, mode_t mode) const;
  // Entries are spread over subfolders, named for the first two digits of the key.
  [[nodiscard]] std::string subfolder_of(const std::string& name) const;

  std::string path_;
  Trust trust_;
};

}  // namespace wavecast::cache
