#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cache/entry.h"
#include "cache/file.h"
#include "cache/trust.h"

namespace wavecast::cache {

enum class Health : uint8_t { good, absent, damaged, newer, untrusted, unreadable };

struct Loaded {
  Health health = Health::absent;
  Entry entry{};        // if it is good
  std::string problem;  // if it is neither good nor absent
};

struct EntryFile {
  Digest key;
  uint64_t size;
  int64_t last_used;  // in nanoseconds since 1970
};

// What a load does besides reading.
enum class Use : uint8_t {
  look,
  serve,  // marks a good entry as used, and removes a damaged one
};

// A folder with one file per key. Any number of threads and processes may share it.
class Folder {
 public:
  Folder(const std::filesystem::path& path, Trust trust)
      : path_(path.string()), trust_(std::move(trust)) {}

  [[nodiscard]] std::filesystem::path path() const { return path_; }
  [[nodiscard]] std::filesystem::path path_of(const Digest& key) const;

  [[nodiscard]] Loaded load(const Digest& key, Use use = Use::look) const;

  // The regular files that have an entry's name and place. Links are not followed.
  [[nodiscard]] std::vector<EntryFile> files() const;

  // The rest throw std::system_error.

  // Makes the folder if it is missing, and checks that nobody else can write to it.
  void create(mode_t mode) const;
  // Replaces the key's file atomically, and returns by how much the folder has grown.
  int64_t store(const Entry& entry) const;  // NOLINT(modernize-use-nodiscard)
  void remove(const Digest& key) const;

  // `mode` with the bits that only a folder shared on purpose may have taken out.
  [[nodiscard]] mode_t guarded(mode_t mode) const { return trust_.everyone ? mode : mode & 0755; }

  // Who else could write to the folder itself. Empty if nobody could, or if it is missing.
  [[nodiscard]] std::string objection() const;

 private:
  void make_trusted_folder(const std::filesystem::path& path, mode_t mode) const;
  [[nodiscard]] std::string shard_of(const std::string& name) const;

  std::string path_;
  Trust trust_;
};

}  // namespace wavecast::cache
