#pragma once

#include "cache/file.h"

namespace wavecast::cache {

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
  // Where the next write goes. It may be past the end.
  void seek(uint64_t offset);
  // Waits for the disk. A file that has a checksum can do without.
  void sync();
  void commit();

  [[nodiscard]] const std::filesystem::path& temporary_path() const { return temporary_; }

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  FileDescriptor file_;
};

// Removes the temporary files of writers that were killed, and counts them.
size_t remove_abandoned_files(const std::filesystem::path& staging);

}  // namespace wavecast::cache
