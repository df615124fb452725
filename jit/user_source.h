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

// `definitions` go before the user's text. `label` is added to the program's.
Program user_program(const UserSource& given, const std::string& definitions,
                     const std::string& label, const Target& target);

}  // namespace wavecast::jit
