#pragma once

#include <filesystem>
#include <functional>
#include <set>

#include "base/fork.h"
#include "base/log.h"
#include "runtime/manifest/manifest.h"

namespace wavecast::runtime {

// The words that a manifest records for `spec`. On another target "fp8" and "bf8" may mean other
// formats, and so may the defaults that follow from them. So if `given` has such an alias, the
// result keeps those words, and adds only what it needs to name the same kernel on `target`.
Words portable_words(const Spec& spec, const Words& given, const jit::Target& target);

// Implements WAVECAST_RECORD: appends each kernel that is used to a manifest, once. Any number of
// threads and processes may share the file. A failure is a warning.
class Recorder {
 public:
  // With an empty path, nothing is recorded.
  Recorder(std::filesystem::path path, Log log) : path_(std::move(path)), log_(std::move(log)) {}

  // `given` is the spec as the caller wrote it, before normalising, and may be empty.
  void add(const Spec& spec, const Words& given, const jit::Target& target);
  void add(const jit::UserCode& code, const Words& parameters);

 private:
  void add_line(const std::function<std::string()>& make_line);
  void append(const std::string& line) const;

  std::filesystem::path path_;
  Log log_;
  ForkSafe<> mutex_;
  std::set<Digest> seen_;
};

}  // namespace wavecast::runtime
