#pragma once

#include <filesystem>
#include <string_view>

#include "base/atomic_file.h"

namespace wavecast::cli {

// A file that a command writes. Until commit, whatever is at that path stays as it was, and an
// interrupt removes the temporary file. A symlink is followed, and an existing file's permissions
// are kept. Only one OutputFile may exist at a time, since the signal handler knows of one.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes) { file_.write(bytes); }
  void seek(uint64_t offset) { file_.seek(offset); }
  void commit();

 private:
  AtomicFile file_;
};

}  // namespace wavecast::cli
