#pragma once

#include <filesystem>
#include <string_view>

#include "cache/atomic_file.h"

namespace wavecast::cli {

// A file that the user asked for. Until commit, whatever is at that path stays as it was, and an
// interrupt leaves nothing behind. A link is followed, and a file's permissions are kept.
// One may exist at a time.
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
  cache::AtomicFile file_;
};

}  // namespace wavecast::cli
