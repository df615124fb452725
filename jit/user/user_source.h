// A user's kernel, and how it becomes a program that depends on no file.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "jit/program.h"

namespace wavecast::jit {

struct UserSource {
  std::string text;
  std::string file_name;
  std::string entry;  // such as "sum<T, 4>"
  std::map<std::string, std::string> headers;
  std::vector<std::filesystem::path> include_dirs;
  std::vector<std::string> options;
  bool hip_header = false;
};

struct SourceFile {
  std::string name;  // for the compiler's messages
  std::string text;
  // Maps each #include's operand as written, "a.h" or <a.h>, to an index into UserCode::files.
  std::map<std::string, size_t> includes;
};

// A UserSource with its headers read in: self-contained, and free of paths. A manifest records
// this.
struct UserCode {
  std::vector<SourceFile> files;  // the source itself first
  std::string entry;
  std::vector<std::string> options;
  bool hip_header = false;
};

// Checks the options, and reads every header that the source includes.
UserCode resolve_includes(UserSource source);

// `definitions` go before the user's text. `label` is appended to the program's label.
Program user_program(const UserCode& code, const std::string& definitions, const std::string& label,
                     const Target& target);

}  // namespace wavecast::jit
