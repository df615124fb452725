#include "jit/user/user_source.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "jit/user/includes.h"
#include "jit/user/on_demand.h"

namespace wavecast::jit {
namespace {

// Refused options: they would read a file that the cache key does not cover, or override the
// target.
constexpr auto kFileOptions =
    std::to_array<std::string_view>({"-include", "--include", "--pre-include", "-imacros",
                                     "-isystem", "-iquote", "-idirafter", "@"});
constexpr auto kTargetOptions = std::to_array<std::string_view>(
    {"--offload-arch", "--gpu-architecture", "-arch", "-mcpu", "-march", "-mwavefrontsize",
     "-mcode-object-version", "-target", "--target", "-triple"});

// Moves -I options into the include folders, and joins -D and -U to their values.
void normalise_options(UserSource& source) {
  const std::vector<std::string> given = std::exchange(source.options, {});
  for (size_t i = 0; i < given.size(); ++i) {
    std::string option(trim(given[i]));
    const auto starts = [&](std::string_view prefix) { return option.starts_with(prefix); };
    if (std::ranges::any_of(kFileOptions, starts)) {
      reject("the option '{}' reads files that the cache cannot see: use -I and #include", option);
    }
    if (std::ranges::any_of(kTargetOptions, starts)) {
      reject("the option '{}' is wavecast's to set: choose a target or a warp size instead",
             option);
    }
    if (starts("-I") || starts("-D") || starts("-U")) {
      if (option.size() == 2 && i + 1 == given.size()) {
        reject("the option {} needs a value", option);
      }
      option = option.substr(0, 2) +
               (option.size() == 2 ? given[++i] : std::string(trim(option.substr(2))));
    }
    if (starts("-I")) {
      source.include_dirs.emplace_back(option.substr(2));
    } else if (!option.empty()) {
      source.options.push_back(option);
    }
  }
}

// Turns -D and -U options into #define and #undef lines, which go after the library's headers.
// Names that start with _ or WAVECAST_ are meant to configure those headers, and so stay options.
std::string take_macros(std::vector<std::string>& options) {
  std::string lines;
  std::erase_if(options, [&](const std::string& option) {
    if (!option.starts_with("-D") && !option.starts_with("-U")) return false;
    const std::string name = option.substr(2, option.find('=') - 2);
    if (name.starts_with("_") || name.starts_with("WAVECAST_")) return false;
    if (identifier_length(name) == 0 || option.find_first_of("\r\n") != std::string::npos ||
        option.ends_with('\\')) {
      reject("the option '{}' is not -DNAME or -DNAME=value, on one line", option);
    }
    lines += fmt::format("#undef {}\n", name.substr(0, identifier_length(name)));
    const std::string value =
        option.size() > name.size() + 2 ? option.substr(name.size() + 3) : "1";
    if (option[1] == 'D') lines += fmt::format("#define {} {}\n", name, value);
    return true;
  });
  return lines;
}

// #include lines for the library's headers that the program uses. They go at the top, where a
// user's macro such as N cannot break them. The familiar headers define global names, so they stay
// where the user put them, and only the device.h under them moves up.
std::string library_includes(const std::string& text, const std::string& macros_and_entry,
                             const Program& program, const Target& target) {
  std::vector<std::string_view> texts{text, macros_and_entry};
  for (const auto& [name, header] : program.headers) texts.emplace_back(header);
  std::vector<Header> used;
  for (const std::string_view each : texts) HeaderSet::embedded().collect(each, used);

  std::string lines = "#include \"wavecast/entry.h\"\n";
  if (std::ranges::count(program.options, kFindRacesOption) > 0) {
    lines += "#include \"wavecast/races.h\"\n";
  }
  if (!program.hip_header) {
    const bool is_familiar = std::ranges::any_of(
        used, [](const Header& header) { return header.name.starts_with("wavecast/familiar"); });
    lines += on_demand_includes(texts, is_familiar, target.family());
  }
  for (const Header& header : used) {
    if (std::ranges::count(header.name, '/') != 1 || header.name == "wavecast/familiar.h") continue;
    const std::string directive = fmt::format("#include \"{}\"", header.name);
    const auto names_it = [&](std::string_view each) {
      return each.find(directive) != std::string_view::npos;
    };
    if (header.name == "wavecast/device.h" || std::ranges::any_of(texts, names_it)) {
      lines += directive + "\n";
    }
  }
  return lines;
}

// NVRTC refuses `[=] __device__(int i) {`, though each of its lambdas runs on the device anyway.
// The annotations become spaces, so that messages keep their columns.
void blank_lambda_annotations(std::string& text) {
  for (size_t bracket = 0; (bracket = text.find(']', bracket)) != std::string::npos; ++bracket) {
    size_t end = bracket + 1;
    size_t next = 0;
    while ((next = text.find_first_not_of(" \t", end)) != std::string::npos) {
      const std::string_view rest = std::string_view(text).substr(next);
      const std::string_view word = rest.substr(0, identifier_length(rest));
      if (word != "__device__" && word != "__host__") break;
      end = next + word.size();
    }
    if (next != std::string::npos && (text[next] == '(' || text[next] == '{')) {
      text.replace(bracket + 1, end - bracket - 1, end - bracket - 1, ' ');
    }
  }
}

void check_entry(std::string_view entry) {
  if (entry.empty()) reject("the entry is missing: name the kernel, as in 'sum' or 'sum<T>'");
  const bool balanced = std::ranges::count(entry, '(') == std::ranges::count(entry, ')');
  if (!balanced || entry.find_first_of(";{}#\"\\\r\n") != std::string_view::npos) {
    reject("the entry '{}' is no kernel's name, such as 'sum' or 'sum<T>'", entry);
  }
}

}  // namespace

UserCode resolve_includes(UserSource source) {
  normalise_options(source);
  // A folder in the name would put a path in the cache key.
  const std::string name = std::filesystem::path(source.file_name).filename();
  return {.files = read_includes(source, name.empty() ? "kernel.cu" : name),
          .entry = std::string(trim(source.entry)),
          .options = source.options,
          .hip_header = source.hip_header};
}

Program user_program(const UserCode& code, const std::string& definitions, const std::string& label,
                     const Target& target) {
  // The code may come from a manifest, so its options get the same checks.
  UserSource source{.options = code.options, .hip_header = code.hip_header};
  normalise_options(source);
  const std::string& entry = code.entry;
  check_entry(entry);
  const std::string macros = take_macros(source.options);
  if (target.family() != Family::cpu) std::erase(source.options, kFindRacesOption);
  Program program{.label = fmt::format("{} of {}{}", entry, code.files.at(0).name, label),
                  .options = source.options,
                  .hip_header = source.hip_header && target.family() == Family::amd};
  std::string text = rewrite_includes(code.files, program);
  if (target.family() == Family::nvidia) {
    blank_lambda_annotations(text);
    for (auto& [name, header] : program.headers) blank_lambda_annotations(header);
  }
  // Defining a macro changes the source, which puts hip_header in the cache key.
  if (source.hip_header) {
    text.insert(0, program.hip_header ? "#define WAVECAST_HIP_HEADER\n"
                                      : "#include \"wavecast/familiar.h\"\n");
  }
  program.body = fmt::format(
      "{}{}#line 1 \"<options>\"\n{}{}\n\n#line 1 \"<entry>\"\nWAVECAST_ENTRY({})\n",
      library_includes(text, macros + entry, program, target), definitions, macros, text, entry);
  return program;
}

}  // namespace wavecast::jit
