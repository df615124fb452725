#include "jit/user/includes.h"

#include <algorithm>
#include <array>
#include <functional>
#include <optional>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace wavecast::jit {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kMaxFileSize = 64 << 20;

// Vendor and standard headers that a kernel may include, and for which wavecast's own stand in. A
// vendor's header is never read, even if an include folder has it.
constexpr auto kVendorHeaders = std::to_array<std::string_view>(
    {"cuda.h", "cuda_runtime.h", "cuda_fp16.h", "cuda_bf16.h", "hip/hip_runtime.h",
     "hip/hip_fp16.h", "hip/hip_bf16.h", "hip/hip_bfloat16.h"});
constexpr auto kMathHeaders =
    std::to_array<std::string_view>({"math.h", "cmath", "float.h", "cfloat", "math_constants.h"});
// The functions and macros of these come on demand, so only the types are included.
constexpr auto kCLibraryHeaders = std::to_array<std::string_view>(
    {"stdint.h", "cstdint", "stddef.h", "cstddef", "limits.h", "climits", "stdio.h", "cstdio",
     "assert.h", "cassert", "string.h", "cstring", "stdlib.h", "cstdlib"});

// The libraries of which wavecast has a part. A user's own header of such a name comes first.
struct StandIn {
  std::string_view name;
  std::string_view header;  // in wavecast/familiar/
};
constexpr auto kStandIns = std::to_array<StandIn>({
    {"type_traits", "type_traits.h"},
    {"limits", "limits.h"},
    {"utility", "utility.h"},
    {"algorithm", "utility.h"},
    {"array", "array.h"},
    {"bit", "bit.h"},
    {"concepts", "concepts.h"},
    {"cuda_fp8.h", "small_floats.h"},
    {"cuda_fp4.h", "small_floats.h"},
    {"hip/hip_fp8.h", "small_floats.h"},
    {"hip/hip_fp4.h", "small_floats.h"},
    {"cub/cub.cuh", "cub.h"},
    {"cub/block/block_reduce.cuh", "cub.h"},
    {"cub/warp/warp_reduce.cuh", "cub.h"},
    {"cub/util_type.cuh", "cub.h"},
    {"hipcub/hipcub.hpp", "hipcub.h"},
    {"hipcub/block/block_reduce.hpp", "hipcub.h"},
    {"hipcub/warp/warp_reduce.hpp", "hipcub.h"},
    {"hipcub/util_type.hpp", "hipcub.h"},
    {"cooperative_groups.h", "cooperative_groups.h"},
    {"cooperative_groups/reduce.h", "cooperative_groups.h"},
    {"hip/hip_cooperative_groups.h", "cooperative_groups.h"},
});

// Drops a byte order mark, and ends every line with \n alone.
std::string normalise_text(std::string_view text, std::string_view name) {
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

// Replaces the characters that cannot stand in a string literal.
std::string quotable(std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char c) { return c < ' ' || c == '"' || c == '\\'; }, '_');
  return name;
}

size_t skip_blanks(std::string_view line, size_t at) {
  return std::min(line.find_first_not_of(" \t", at), line.size());
}

// The "name" or <name> after #include or __has_include.
struct IncludeOperand {
  std::string name;
  bool is_quoted;
  size_t end;  // the index in the line just past the operand

  static std::optional<IncludeOperand> at(std::string_view line, size_t open) {
    const bool is_quoted = line.substr(open).starts_with('"');
    const size_t close = line.find(is_quoted ? '"' : '>', open + 1);
    if ((!is_quoted && !line.substr(open).starts_with('<')) || close == std::string_view::npos) {
      return std::nullopt;
    }
    return IncludeOperand{std::string(line.substr(open + 1, close - open - 1)), is_quoted,
                          close + 1};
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

// Maps an operand to the name of the in-memory header that the compiler gets. An empty name drops
// the #include, and nullopt means that the header was not found.
using ResolveInclude = std::function<std::optional<std::string>(const IncludeOperand&)>;

// An #include that cannot be resolved becomes an #error, which fires only if no #if skips it. Left
// as it is, the #include could read a file that the cache key does not cover.
std::string rewrite_include(std::string_view line, size_t operand, const ResolveInclude& resolve) {
  const std::optional<IncludeOperand> include = IncludeOperand::at(line, operand);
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

std::string rewrite_line(std::string line, const ResolveInclude& resolve) {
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
        line[open] == '(' ? IncludeOperand::at(line, skip_blanks(line, open + 1)) : std::nullopt;
    if (include) line.replace(at, include->end - at, resolve(*include) ? "(1" : "(0");
  }
  return line;
}

std::string rewrite(const SourceFile& file, const ResolveInclude& resolve) {
  const std::string text = normalise_text(file.text, file.name);
  std::string result = fmt::format("#line 1 \"{}\"\n", quotable(file.name));
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = text.find('\n', at) + 1;
    result += rewrite_line(text.substr(at, end - at), resolve);
  }
  return result;
}

class IncludeReader {
 public:
  explicit IncludeReader(const UserSource& source) : source_(source) {
    for (const auto& [name, text] : source.headers) {
      in_memory_[fs::path(name).lexically_normal()] = &text;
    }
  }

  std::vector<SourceFile> run(const std::string& name) {
    std::vector<SourceFile> files{scan({.path = name, .name = name}, source_.text)};
    // Scanning a header may add more to found_.
    while (files.size() <= found_.size()) {
      const HeaderLocation location = found_[files.size() - 1];
      files.push_back(scan(location, location.on_disk ? read_file(location.path, kMaxFileSize)
                                                      : *in_memory_.at(location.path)));
    }
    return files;
  }

 private:
  struct HeaderLocation {
    fs::path path;
    bool on_disk = false;
    std::string name;
  };

  [[nodiscard]] std::optional<HeaderLocation> locate(const IncludeOperand& include,
                                                     const HeaderLocation& includer) const {
    if (include.is_embedded() ||
        (include.is_among(kVendorHeaders) && !in_memory_.contains(include.name))) {
      return std::nullopt;
    }
    const fs::path name = include.name;
    const std::string shown = name.is_absolute() ? name.filename() : name;
    std::vector<std::pair<fs::path, bool>> candidates;
    if (include.is_quoted) {
      candidates.emplace_back(includer.path.parent_path() / name, includer.on_disk);
    }
    candidates.emplace_back(name, false);
    if (name.is_absolute()) candidates.emplace_back(name, true);
    for (const fs::path& folder : source_.include_dirs) {
      candidates.emplace_back(folder / name, true);
    }
    for (const auto& [path, on_disk] : candidates) {
      std::error_code ignored;
      if (on_disk ? fs::is_regular_file(path, ignored)
                  : in_memory_.contains(path.lexically_normal())) {
        return HeaderLocation{on_disk ? fs::canonical(path) : path.lexically_normal(), on_disk,
                              shown};
      }
    }
    return std::nullopt;
  }

  SourceFile scan(const HeaderLocation& includer, std::string_view text) {
    SourceFile file{.name = includer.name, .text = normalise_text(text, includer.name)};
    rewrite(file, [&](const IncludeOperand& include) {
      if (const std::optional<HeaderLocation> location = locate(include, includer)) {
        const auto same = [&](const HeaderLocation& other) {
          return other.path == location->path && other.on_disk == location->on_disk;
        };
        const size_t index = std::ranges::find_if(found_, same) - found_.begin();
        if (index == found_.size()) found_.push_back(*location);
        file.includes[include.operand()] = index + 1;
      }
      return std::nullopt;
    });
    return file;
  }

  const UserSource& source_;
  std::map<fs::path, const std::string*> in_memory_;
  std::vector<HeaderLocation> found_;
};

std::string header_name(size_t index) { return fmt::format("user{}.h", index); }

std::string rewrite_for(const SourceFile& file, const Program& program) {
  return rewrite(file, [&](const IncludeOperand& include) -> std::optional<std::string> {
    if (include.is_embedded()) return include.name;
    if (const auto own = file.includes.find(include.operand()); own != file.includes.end()) {
      return header_name(own->second);
    }
    if (include.is_among(kVendorHeaders) || include.is_among(kMathHeaders)) {
      return program.hip_header ? "" : "wavecast/familiar.h";
    }
    if (include.is_among(kCLibraryHeaders)) return "wavecast/familiar/integers.h";
    const auto* library = std::ranges::find(kStandIns, include.name, &StandIn::name);
    if (library == kStandIns.end()) return std::nullopt;
    // These types are built on familiar.h, whose place hipRTC's built-in header takes.
    if (program.hip_header && library->header == "small_floats.h") return "";
    return fmt::format("wavecast/familiar/{}", library->header);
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
  return IncludeReader(source).run(name);
}

std::string rewrite_includes(const std::vector<SourceFile>& files, Program& program) {
  for (size_t index = 1; index < files.size(); ++index) {
    program.headers.emplace_back(header_name(index), rewrite_for(files[index], program));
  }
  return rewrite_for(files.at(0), program);
}

}  // namespace wavecast::jit
