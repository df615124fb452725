#include "jit/includes.h"

#include <algorithm>
#include <array>
#include <optional>

#include "cache/file.h"
#include "jit/error.h"
#include "jit/text.h"

namespace wavecast::jit {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMaxFileSize = 64 << 20;

// Headers that a kernel may name though it has no use for the real ones. A vendor's are never read,
// even if an include folder has them.
constexpr auto kVendorHeaders = std::to_array<std::string_view>(
    {"cuda.h", "cuda_runtime.h", "cuda_fp16.h", "cuda_bf16.h", "hip/hip_runtime.h",
     "hip/hip_fp16.h", "hip/hip_bf16.h", "hip/hip_bfloat16.h"});
constexpr auto kMathHeaders =
    std::to_array<std::string_view>({"math.h", "cmath", "float.h", "cfloat"});
constexpr auto kIntegerHeaders = std::to_array<std::string_view>(
    {"stdint.h", "cstdint", "stddef.h", "cstddef", "limits.h", "climits"});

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

size_t skip_blanks(std::string_view line, size_t at) {
  return std::min(line.find_first_not_of(" \t", at), line.size());
}

// "name" or <name> in a line.
struct Include {
  std::string name;
  bool is_quoted;
  size_t end;

  static std::optional<Include> at(std::string_view line, size_t open) {
    const bool is_quoted = line.substr(open).starts_with('"');
    const size_t close = line.find(is_quoted ? '"' : '>', open + 1);
    if ((!is_quoted && !line.substr(open).starts_with('<')) || close == std::string_view::npos) {
      return std::nullopt;
    }
    return Include{std::string(line.substr(open + 1, close - open - 1)), is_quoted, close + 1};
  }
};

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

  // The header that the compiler is given for it. An empty name stands for no text at all.
  std::optional<std::string> resolve(const Include& include, const File& includer) {
    const auto is_among = [&](const auto& names) {
      return std::ranges::count(names, include.name) > 0;
    };
    const char* const familiar = program_.hip_header ? "" : "wavecast/familiar.h";
    if (std::ranges::count(embedded_headers(), include.name, &Header::name) > 0) {
      return include.name;
    }
    if (is_among(kVendorHeaders) && !in_memory_.contains(include.name)) return familiar;
    if (const std::optional<File> file = locate(include, includer)) {
      const auto same = [&](const File& other) {
        return other.path == file->path && other.on_disk == file->on_disk;
      };
      const size_t index = std::ranges::find_if(found_, same) - found_.begin();
      if (index == found_.size()) found_.push_back(*file);
      return header_name(index);
    }
    if (is_among(kMathHeaders)) return familiar;
    if (is_among(kIntegerHeaders)) return "wavecast/familiar/integers.h";
    return std::nullopt;
  }

  // What cannot be followed is an error only if the compiler comes to it. Left as it is, it could
  // read a file that the cache key does not cover.
  std::string rewrite_include(std::string_view line, size_t operand, const File& file) {
    const std::optional<Include> include = Include::at(line, operand);
    const std::optional<std::string> name = include ? resolve(*include, file) : std::nullopt;
    const std::string_view rest = line.substr(include ? include->end : operand);
    if (!include) {
      return fmt::format("#error \"an #include needs a file's name, not a macro:\" {}", rest);
    }
    if (name) {
      return fmt::format("{}{}", name->empty() ? "" : fmt::format("#include \"{}\"", *name), rest);
    }
    return fmt::format(
        "#error \"cannot find {}: a kernel has wavecast's headers, those passed with it and those "
        "in its include folders, but no system headers\"{}",
        quotable(include->name), rest);
  }

  std::string rewrite_line(std::string line, const File& file) {
    const size_t hash = skip_blanks(line, 0);
    const size_t word = line[hash] == '#' ? skip_blanks(line, hash + 1) : line.size();
    const std::string directive =
        line.substr(word, identifier_length(std::string_view(line).substr(word)));
    if (directive == "include" || directive == "include_next" || directive == "import") {
      return rewrite_include(line, skip_blanks(line, word + directive.size()), file);
    }
    constexpr std::string_view kQuery = "__has_include";
    for (size_t at = 0; (at = line.find(kQuery, at)) != std::string::npos; ++at) {
      const size_t open = skip_blanks(line, at + kQuery.size());
      const auto include =
          line[open] == '(' ? Include::at(line, skip_blanks(line, open + 1)) : std::nullopt;
      if (include) line.replace(at, include->end - at, resolve(*include, file) ? "(1" : "(0");
    }
    return line;
  }

  std::string rewrite(std::string_view raw, const File& file) {
    const std::string text = clean(raw, file.name);
    std::string result = fmt::format("#line 1 \"{}\"\n", quotable(file.name));
    for (size_t at = 0, end = 0; at < text.size(); at = end) {
      end = text.find('\n', at) + 1;
      result += rewrite_line(text.substr(at, end - at), file);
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
