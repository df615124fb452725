#include "runtime/manifest/recorder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/file_lock.h"
#include "base/size.h"
#include "base/text.h"

namespace wavecast::runtime {
namespace {

bool uses_fp8_alias(const Words& given) {
  return std::ranges::any_of(given, [](const std::string& word) {
    const std::string value = lowercase(trim(std::string_view(word).substr(word.find('=') + 1)));
    return value == "fp8" || value == "bf8";
  });
}

bool parses_to(const Words& words, const Spec& spec, const jit::Target& target) {
  try {
    return parse_spec(words, target) == spec;
  } catch (const Error&) {
    return false;
  }
}

// An occurrence that is commented out does not count.
bool has_line(std::string_view text, std::string_view line) {
  for (size_t at = 0; (at = text.find(line, at)) != std::string_view::npos; ++at) {
    const std::string_view before = text.substr(0, at).substr(text.find_last_of("\r\n", at) + 1);
    if (before.find_first_of("#/") == std::string_view::npos) return true;
  }
  return false;
}

}  // namespace

Words portable_words(const Spec& spec, const Words& given, const jit::Target& target) {
  Words exact = split_words(spec.text());
  if (!uses_fp8_alias(given)) return exact;
  Words words = given;
  const auto key_of = [](const std::string& word) {
    return lowercase(word.substr(0, word.find('=')));
  };
  for (const std::string& word : exact) {
    if (std::ranges::count(given, key_of(word), key_of) == 0) words.push_back(word);
  }
  for (size_t index = words.size(); index-- > given.size();) {
    Words fewer = words;
    fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(index));
    if (parses_to(fewer, spec, target)) words = std::move(fewer);
  }
  return parses_to(words, spec, target) ? words : exact;
}

void Recorder::add(const Spec& spec, const Words& given, const jit::Target& target) {
  add_line([&] { return manifest_line(portable_words(spec, given, target)); });
}

void Recorder::add(const jit::UserCode& code, const Words& parameters) {
  add_line([&] { return manifest_line(code, parameters); });
}

void Recorder::add_line(const std::function<std::string()>& make_line) {
  if (path_.empty()) return;
  try {
    const std::string line = make_line();
    const Digest digest = Digest::of(line);
    if (const std::scoped_lock lock(mutex_); seen_.contains(digest)) return;
    append(line);
    const std::scoped_lock lock(mutex_);
    seen_.insert(digest);
  } catch (const std::exception& error) {
    log_.warn_once("record", fmt::format("kernels are not being recorded: {}", error.what()));
  }
}

// If the lock cannot be had, a line may be recorded twice, but never torn: it is a single write in
// append mode.
void Recorder::append(const std::string& line) const {
  std::error_code ignored;
  std::filesystem::create_directories(path_.parent_path(), ignored);
  const FileLock file(FileDescriptor(
      open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666)));
  if (file.fd() < 0) throw_errno("cannot write", path_);
  const bool is_locked = file.acquire(0, Deadline(Seconds(2))) == LockResult::taken;
  struct stat status{};
  if (fstat(file.fd(), &status) != 0 || !S_ISREG(status.st_mode)) {
    reject("'{}' is not a regular file", path_.string());
  }
  std::string text;
  if (!read_up_to(file.fd(), std::min<uint64_t>(status.st_size, kMaxManifestSize), text)) {
    throw_errno("cannot read", path_);
  }
  if (has_line(text, line)) return;
  if (text.find('\0') < 4) {
    reject("'{}' is UTF-16: save it as UTF-8", path_.string());
  }
  if (text.size() + line.size() + 2 > kMaxManifestSize) {
    reject("'{}' would pass the limit of {}", path_.string(), size_text(kMaxManifestSize));
  }
  try {
    write_all(file.fd(), (text.empty() || text.ends_with('\n') ? "" : "\n") + line + "\n", path_);
  } catch (const std::system_error&) {
    if (is_locked) std::ignore = ftruncate(file.fd(), status.st_size);
    throw;
  }
}

}  // namespace wavecast::runtime
