#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

namespace wavecast::cli {

// A progress bar on standard error. A terminal gets one line, redrawn; a log gets a line per tenth.
// Nothing is written before the first update.
class Progress {
 public:
  Progress(std::string label, size_t total) : label_(std::move(label)), total_(total) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(size_t done);

  // Prints a line to standard error without mixing it into a bar.
  static void print_above(std::string_view line);

 private:
  std::string label_;
  size_t total_;
  size_t tenths_shown_ = 0;
  bool was_drawn_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace wavecast::cli
