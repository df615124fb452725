#include "jit/includes.h"

#include <algorithm>
#include <array>
#include <functional>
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

  [[nodiscard]] std::string operand() const {
    return is_quoted ? '"' + name + '"' : '<' + name + '>';
  }

  template <class Names>
  [[nodiscard]] bool is_among(const Names& names) const {
    return std::ranges::count(names, name) > 0;
  }

  [[nodiscard]] bool is_embedded() const {
    return std::ranges::count(embedded_headers(), name, &Header::name) > 0;
  }
};

// The header that the compiler is given for it. An empty name stands for no text at all.
using Resolve = std::function<std::optional<std::string>(const Include&)>;

// What cannot be followed is an error only if the compiler comes to it. Left as it is, it could
// read a file that the cache key does not cover.
std::string rewrite_include(std::string_view line, size_t operand, const Resolve& resolve) {
  const std::optional<Include> include = Include::at(line, operand);
  const std::optional<std::string> name = include ? resolve(*include) : std::nullopt;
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

std::string rewrite_line(std::string line, const Resolve& resolve) {
  const size_t hash = skip_blanks(line, 0);
  const size_t word = line[hash] == '#' ? skip_blanks(line, hash + 1) : line.size();
  const std::string directive =
      line.substr(word, identifier_length(std::string_view(line).substr(word)));
  if (directive == "include" || directive == "include_next" || directive == "import") {
    return rewrite_include(line, skip_blanks(line, word + directive.size()), resolve);
  }
  constexpr std::string_view kQuery = "__has_include";
  for (size_t at = 0; (at = line.find(kQuery, at)) != std::string::npos; ++at) {
    const size_t open = skip_blanks(line, at + kQuery.size());
    const auto include =
        line[open] == '(' ? Include::at(line, skip_blanks(line, open + 1)) : std::nullopt;
    if (include) line.replace(at, include->end - at, resolve(*include) ? "(1" : "(0");
  }
  return line;
}

std::string rewrite(const SourceFile& file, const Resolve& resolve) {
  const std::string text = clean(file.text, file.name);
  std::string result = fmt::format("#line 1 \"{}\"\n", quotable(file.name));
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = text.find('\n', at) + 1;
    result += rewrite_line(text.substr(at, end - at), resolve);
  }
  return result;
}

class Reader {
 public:
  explicit Reader(const UserSource& source) : source_(source) {
    for (const auto& [name, text] : source.headers) {
      in_memory_[fs::path(name).lexically_normal()] = &text;
    }
  }

  std::vector<SourceFile> run(const std::string& name) {
    std::vector<SourceFile> files{scan({.path = name, .name = name}, source_.text)};
    // Scanning one finds more.
    while (files.size() <= found_.size()) {
      const Place place = found_[files.size() - 1];
      files.push_back(scan(place, place.on_disk ? cache::read_file(place.path, kMaxFileSize)
                                                : *in_memory_.at(place.path)));
    }
    return files;
  }

 private:
  struct Place {
    fs::path path;
    bool on_disk = false;
    std::string name;
  };

  [[nodiscard]] std::optional<Place> locate(const Include& include, const Place& includer) const {
    if (include.is_embedded() ||
        (include.is_among(kVendorHeaders) && !in_memory_.contains(include.name))) {
      return std::nullopt;
    }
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
        return Place{on_disk ? fs::canonical(path) : path.lexically_normal(), on_disk, shown};
      }
    }
    return std::nullopt;
  }

  SourceFile scan(const Place& includer, std::string_view text) {
    SourceFile file{.name = includer.name, .text = clean(text, includer.name)};
    rewrite(file, [&](const Include& include) {
      if (const std::optional<Place> place = locate(include, includer)) {
        const auto same = [&](const Place& other) {
          return other.path == place->path && other.on_disk == place->on_disk;
        };
        const size_t index = std::ranges::find_if(found_, same) - found_.begin();
        if (index == found_.size()) found_.push_back(*place);
        file.includes[include.operand()] = index + 1;
      }
      return std::nullopt;
    });
    return file;
  }

  const UserSource& source_;
  std::map<fs::path, const std::string*> in_memory_;
  std::vector<Place> found_;
};

std::string header_name(size_t index) { return fmt::format("user{}.h", index); }

std::string rewrite_for(const SourceFile& file, const Program& program) {
  return rewrite(file, [&](const Include& include) -> std::optional<std::string> {
    if (include.is_embedded()) return include.name;
    if (const auto own = file.includes.find(include.operand()); own != file.includes.end()) {
      return header_name(own->second);
    }
    if (include.is_among(kVendorHeaders) || include.is_among(kMathHeaders)) {
      return program.hip_header ? "" : "wavecast/familiar.h";
    }
    if (include.is_among(kIntegerHeaders)) return "wavecast/familiar/integers.h";
    return std::nullopt;
  });
}

}  // namespace

std::vector<SourceFile> read_includes(const UserSource& source, const std::string& name) {
  for (const fs::path& folder : source.include_dirs) {
    std::error_code ignored;
    if (!fs::is_directory(folder, ignored)) {
      reject("the include folder '{}' does not exist", folder.string());
    }
  }
  return Reader(source).run(name);
}

std::string rewrite_includes(const std::vector<SourceFile>& files, Program& program) {
  for (size_t index = 1; index < files.size(); ++index) {
    program.headers.emplace_back(header_name(index), rewrite_for(files[index], program));
  }
  return rewrite_for(files.at(0), program);
}

}  // namespace wavecast::jit
