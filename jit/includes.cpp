#include "jit/includes.h"

#include <algorithm>
#include <array>
#include <optional>

#include "cache/file.h"
#include "jit/error.h"

namespace wavecast::jit {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMaxFileSize = 64 << 20;

// Headers that a kernel may name though it has no use for the real ones.
constexpr auto kVendorHeaders =
    std::to_array<std::string_view>({"cuda.h", "cuda_runtime.h", "cuda_fp16.h", "cuda_bf16.h",
                                     "hip/hip_runtime.h", "hip/hip_fp16.h", "hip/hip_bf16.h",
                                     "hip/hip_bfloat16.h", "math.h", "cmath", "float.h", "cfloat"});
constexpr auto kIntegerHeaders =
    std::to_array<std::string_view>({"stdint.h", "cstdint", "stddef.h", "cstddef"});

// Without a byte order mark, and with every line ended by \n alone.
std::string clean(std::string_view text, std::string_view name) {
  if (text.find('\0') != std::string_view::npos || text.starts_with("\xFF\xFE") ||
      text.starts_with("\xFE\xFF")) {
    reject("{} is not UTF-8 text: if it is UTF-16, save it as UTF-8", name);
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!text.substr(at).starts_with("\r\n")) result += text[at] == '\r' ? '\n' : text[at];
  }
  if (!result.ends_with('\n')) result += '\n';
  return result;
}

// Fit for the inside of a string literal.
std::string quotable(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; }, '_');
  return name;
}

struct Include {
  size_t begin;  // of the directive in its line
  size_t end;
  std::string name;
  bool is_quoted;
};

std::optional<Include> parse_include(std::string_view line) {
  const auto skip = [&](size_t at) {
    return std::min(line.find_first_not_of(" \t", at), line.size());
  };
  const size_t begin = skip(0);
  if (!line.substr(begin).starts_with('#') ||
      !line.substr(skip(begin + 1)).starts_with("include")) {
    return std::nullopt;
  }
  const size_t open = skip(skip(begin + 1) + 7);
  const bool is_quoted = line.substr(open).starts_with('"');
  const size_t close = line.find(is_quoted ? '"' : '>', open + 1);
  // The name may be a macro's, which is not followed.
  if ((!is_quoted && !line.substr(open).starts_with('<')) || close == std::string_view::npos) {
    return std::nullopt;
  }
  return Include{begin, close + 1, std::string(line.substr(open + 1, close - open - 1)), is_quoted};
}

class Gatherer {
 public:
  Gatherer(const UserSource& source, Program& program) : source_(source), program_(program) {
    for (const auto& [name, text] : source.headers) {
      in_memory_[fs::path(name).lexically_normal()] = &text;
    }
  }

  std::string run(const std::string& name) {
    std::string text = rewrite(source_.text, {.path = name, .name = name});
    // Rewriting one finds more.
    for (size_t next = 0; next < found_.size(); ++next) {  // NOLINT(modernize-loop-convert)
      const File file = found_[next];
      const std::string raw =
          file.on_disk ? cache::read_file(file.path, kMaxFileSize) : *in_memory_.at(file.path);
      program_.headers.emplace_back(header_name(next), rewrite(raw, file));
    }
    return text;
  }

 private:
  struct File {
    fs::path path;
    bool on_disk = false;
    std::string name;  // for the compiler's messages
  };

  static std::string header_name(size_t index) { return fmt::format("user{}.h", index); }

  [[nodiscard]] std::optional<File> locate(const Include& include, const File& includer) const {
    const fs::path name = include.name;
    const std::string shown = name.is_absolute() ? name.filename() : name;
    std::vector<std::pair<fs::path, bool>> places;
    if (include.is_quoted) {
      places.emplace_back(includer.path.parent_path() / name, includer.on_disk);
    }
    places.emplace_back(name, false);
    if (name.is_absolute()) places.emplace_back(name, true);
    for (const fs::path& folder : source_.include_dirs) places.emplace_back(folder / name, true);
    for (const auto& [path, on_disk] : places) {
      std::error_code ignored;
      if (on_disk ? fs::is_regular_file(path, ignored)
                  : in_memory_.contains(path.lexically_normal())) {
        return File{on_disk ? fs::canonical(path) : path.lexically_normal(), on_disk, shown};
      }
    }
    return std::nullopt;
  }

  // A header that is not found is an error only if the compiler comes to it.
  std::string replacement(const Include& include, const File& includer) {
    const auto directive = [](std::string_view name) {
      return fmt::format("#include \"{}\"", name);
    };
    if (std::ranges::count(embedded_headers(), include.name, &Header::name) > 0) {
      return directive(include.name);
    }
    if (std::ranges::count(kVendorHeaders, include.name) > 0 &&
        !in_memory_.contains(include.name)) {
      return program_.hip_header ? "" : directive("wavecast/familiar.h");
    }
    if (const std::optional<File> file = locate(include, includer)) {
      const auto same = [&](const File& other) {
        return other.path == file->path && other.on_disk == file->on_disk;
      };
      const size_t index = std::ranges::find_if(found_, same) - found_.begin();
      if (index == found_.size()) found_.push_back(*file);
      return directive(header_name(index));
    }
    if (std::ranges::count(kIntegerHeaders, include.name) > 0) {
      return directive("wavecast/familiar/integers.h");
    }
    return fmt::format(
        "#error \"cannot find {}: a kernel has wavecast's headers, those passed with it and those "
        "in its include folders, but no system headers\"",
        quotable(include.name));
  }

  std::string rewrite(std::string_view raw, const File& file) {
    const std::string text = clean(raw, file.name);
    std::string result = fmt::format("#line 1 \"{}\"\n", quotable(file.name));
    for (size_t at = 0; at < text.size();) {
      const std::string_view line = std::string_view(text).substr(at, text.find('\n', at) + 1 - at);
      at += line.size();
      if (const std::optional<Include> include = parse_include(line)) {
        result += fmt::format("{}{}{}", line.substr(0, include->begin), replacement(*include, file),
                              line.substr(include->end));
      } else {
        result += line;
      }
    }
    return result;
  }

  const UserSource& source_;
  Program& program_;
  std::map<fs::path, const std::string*> in_memory_;
  std::vector<File> found_;
};

}  // namespace

std::string gather_includes(const UserSource& source, const std::string& name, Program& program) {
  for (const fs::path& folder : source.include_dirs) {
    std::error_code ignored;
    if (!fs::is_directory(folder, ignored)) {
      reject("the include folder '{}' does not exist", folder.string());
    }
  }
  return Gatherer(source, program).run(name);
}

}  // namespace wavecast::jit
