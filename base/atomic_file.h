#pragma once

#include "base/file.h"

namespace wavecast {

// Writes a temporary file and renames it on commit, so that a reader sees the old file or the whole
// new one. Without a commit nothing is left behind. Failures are std::system_error.
class AtomicFile {
 public:
  // A file that has no name until its commit leaves nothing behind even if the process is killed.
  // Where the file system cannot make one, the next writer of `path` removes what is left.
  struct Unnamed {};
  AtomicFile(std::filesystem::path path, Unnamed /*tag*/);
  // The temporary file goes in `staging`, by default beside `path`.
  explicit AtomicFile(std::filesystem::path path, mode_t mode = 0666,
                      const std::filesystem::path& staging = {});
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes) { write_all(file_.get(), bytes, path_); }
  // Threads may call this at once. The offset may be past the end of the file.
  void write_at(uint64_t offset, std::string_view bytes) const;
  // Calls fsync. A file with a checksum can skip this, since damage from a power cut is detected.
  void sync();
  void commit();

  [[nodiscard]] int descriptor() const { return file_.get(); }
  [[nodiscard]] const std::filesystem::path& temporary_path() const { return temporary_; }

 private:
  void create(mode_t mode);

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  FileDescriptor file_;
  bool is_unnamed_ = false;
};

// Removes the temporary files of writers that were killed, if their names start with `prefix`.
// Returns how many it removed.
size_t remove_abandoned_files(const std::filesystem::path& staging, std::string_view prefix = "");

}  // namespace wavecast
