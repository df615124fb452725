#pragma once

#include "base/file.h"

namespace wavecast {

// Writes a temporary file and renames it on commit, so that a reader sees the old file or the whole
// new one. Without a commit nothing is left behind. Failures are std::system_error.
class AtomicFile {
 public:
  // The temporary file goes in `staging`, by default beside `path`.
  explicit AtomicFile(std::filesystem::path path, mode_t mode = 0666,
                      const std::filesystem::path& staging = {});
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes) { write_all(file_.get(), bytes, path_); }
  // Sets where the next write goes, which may be past the end of the file.
  void seek(uint64_t offset);
  // Calls fsync. A file with a checksum can skip this, since damage from a power cut is detected.
  void sync();
  void commit();

  [[nodiscard]] const std::filesystem::path& temporary_path() const { return temporary_; }

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  FileDescriptor file_;
};

// Removes the temporary files of writers that were killed. Returns how many it removed.
size_t remove_abandoned_files(const std::filesystem::path& staging);

}  // namespace wavecast
