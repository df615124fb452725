#pragma once

#include <filesystem>
#include <string_view>

#include "base/atomic_file.h"

namespace wavecast::cli {

// A file that a command writes. Until commit, whatever is at that path stays as it was. An existing
// file's owner and permissions are kept. Only one OutputFile may exist at a time, since the signal
// handler that removes a temporary file knows of one.
class OutputFile {
 public:
  // A link may lead into a store of files that others share, such as Hugging Face's cache, so a
  // file of tensors replaces the link itself.
  enum class Links : uint8_t { replaced, followed };
  OutputFile(const std::filesystem::path& path, Links links);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes) { file_.write(bytes); }
  void write_at(uint64_t offset, std::string_view bytes) const { file_.write_at(offset, bytes); }
  // Allocates the file's blocks at once, which makes writing cheaper, where the file system can.
  void reserve(uint64_t size) const;
  // Starts writing to the disk, so that commit has less to wait for.
  void start_flushing() const;
  void commit();

 private:
  AtomicFile file_;
};

}  // namespace wavecast::cli
