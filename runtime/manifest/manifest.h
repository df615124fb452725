// Lists of kernels, in JSON. docs/deployment.md gives the format.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "jit/user/user_source.h"
#include "runtime/spec/spec.h"

namespace wavecast::runtime {

constexpr uint64_t kMaxManifestSize = 64 << 20;

struct ManifestItem {
  size_t line = 0;
  // An op and its key=value words, or the parameters of a user's kernel.
  Words words;
  // A user's kernel is either in the manifest, or in a file that has not been read yet.
  std::optional<jit::UserCode> code;
  std::optional<jit::UserSource> file;
};

// Reads no file. A mistake is reported with its line, as in "line 3: ...".
std::vector<ManifestItem> parse_manifest(std::string_view text);

// The manifest item for an op's spec or a user's kernel, as one line with no line break.
std::string manifest_line(const Words& spec);
std::string manifest_line(const jit::UserCode& code, const Words& parameters);

}  // namespace wavecast::runtime
