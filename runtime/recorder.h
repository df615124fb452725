#pragma once

#include <filesystem>
#include <functional>
#include <set>

#include "cache/fork.h"
#include "jit/log.h"
#include "runtime/manifest.h"

namespace wavecast::runtime {

// Appends each kernel to a manifest, unless it is there. Any number of threads and processes may
// share the file. A failure is a warning.
class Recorder {
 public:
  // With an empty path it does nothing.
  Recorder(std::filesystem::path path, jit::Log log)
      : path_(std::move(path)), log_(std::move(log)) {}

  // `given` are the caller's own words, if it had any.
  void add(const Spec& spec, const Words& given, const jit::Target& target);
  void add(const jit::UserCode& code, const Words& parameters);

 private:
  void add_line(const std::function<std::string()>& make_line);
  void append(const std::string& line) const;

  std::filesystem::path path_;
  jit::Log log_;
  cache::ForkSafe<> mutex_;
  std::set<cache::Digest> seen_;
};

}  // namespace wavecast::runtime
