#include "tools/cli/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

namespace wavecast::cli {
namespace {

constexpr size_t kBarWidth = 30;

bool on_terminal() { return isatty(STDERR_FILENO) == 1; }

void overwrite(std::string_view text) {
  std::fputs(fmt::format("{}{}", on_terminal() ? "\r\033[K" : "", text).c_str(), stderr);
}

}  // namespace

Progress::~Progress() {
  if (was_drawn_) overwrite("");
}

void Progress::update(size_t done) {
  const size_t tenths = done * 10 / total_;
  if (!on_terminal() && tenths == std::exchange(tenths_shown_, tenths)) return;
  was_drawn_ = true;
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  const double left =
      elapsed.count() * static_cast<double>(total_ - done) / static_cast<double>(done);
  overwrite(fmt::format(
      "{} [{:<{}}] {}/{}{}{}", label_, std::string(done * kBarWidth / total_, '#'), kBarWidth, done,
      total_, left >= 1 ? fmt::format(", {:.0f} s left", left) : "", on_terminal() ? "" : "\n"));
}

void Progress::print_above(std::string_view line) { overwrite(fmt::format("{}\n", line)); }

}  // namespace wavecast::cli
