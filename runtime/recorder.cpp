#include "runtime/recorder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "cache/file_lock.h"
#include "cache/size.h"
#include "jit/error.h"
#include "jit/text.h"

namespace wavecast::runtime {
namespace {

// "fp8" and "bf8" stay as they are, since on another target they may mean other formats.
Words portable_words(const Spec& spec, const Words& given) {
  Words words = split_words(spec.text());
  for (const std::string& word : given) {
    const size_t equals = word.find('=');
    const std::string value = lowercase(trim(std::string_view(word).substr(equals + 1)));
    if (equals == std::string::npos || (value != "fp8" && value != "bf8")) continue;
    std::string key = word.substr(0, equals);
    const std::optional<size_t> index = find_key(spec.op(), key);
    if (index && spec.op().keys[*index].type == KeyType::text) continue;
    key = (index ? lowercase(key) : key) + "=";
    std::erase_if(words, [&](const std::string& other) { return other.starts_with(key); });
    words.push_back(key + value);
  }
  return words;
}

}  // namespace

void Recorder::add(const Spec& spec, const Words& given) {
  add_line([&] { return manifest_line(portable_words(spec, given)); });
}

void Recorder::add(const jit::UserCode& code, const Words& parameters) {
  add_line([&] { return manifest_line(code, parameters); });
}

void Recorder::add_line(const std::function<std::string()>& make_line) {
  if (path_.empty()) return;
  try {
    const std::string line = make_line();
    const cache::Digest digest = cache::Digest::of(line);
    if (const std::scoped_lock lock(mutex_); seen_.contains(digest)) return;
    append(line);
    const std::scoped_lock lock(mutex_);
    seen_.insert(digest);
  } catch (const std::exception& error) {
    log_.warn_once("record", fmt::format("kernels are not being recorded: {}", error.what()));
  }
}

// Without the lock, a line may be there twice, but one write in append mode keeps it whole.
void Recorder::append(const std::string& line) const {
  std::error_code ignored;
  std::filesystem::create_directories(path_.parent_path(), ignored);
  cache::FileLock file(cache::FileDescriptor(
      open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666)));
  if (file.fd() < 0) cache::throw_errno("cannot write", path_);
  const bool is_locked =
      file.acquire(0, cache::Deadline(cache::Seconds(2))) == cache::LockResult::taken;
  struct stat status{};
  if (fstat(file.fd(), &status) != 0 || !S_ISREG(status.st_mode)) {
    reject("'{}' is not a regular file", path_.string());
  }
  std::string text;
  if (!cache::read_up_to(file.fd(), std::min<uint64_t>(status.st_size, kMaxManifestSize), text)) {
    cache::throw_errno("cannot read", path_);
  }
  // A line's quotes are escaped wherever another line holds it as text.
  if (text.find(line) != std::string::npos) return;
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    reject("'{}' is UTF-16: save it as UTF-8", path_.string());
  }
  if (text.size() + line.size() + 2 > kMaxManifestSize) {
    reject("'{}' would pass the limit of {}", path_.string(), cache::size_text(kMaxManifestSize));
  }
  try {
    cache::write_all(file.fd(), (text.empty() || text.ends_with('\n') ? "" : "\n") + line + "\n",
                     path_);
  } catch (const std::system_error&) {
    if (is_locked) std::ignore = ftruncate(file.fd(), status.st_size);
    throw;
  }
}

}  // namespace wavecast::runtime
