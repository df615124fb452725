// Finds how a kernel's source mentions each identifier, without preprocessing or parsing it.
#pragma once

#include <functional>
#include <string_view>

namespace wavecast::jit {

struct Mention {
  std::string_view name;
  std::string_view scope;  // "std" in std::exp, or else empty

  enum class Role : unsigned char {
    use,         // anything but the below, which includes every declaration inside braces
    definition,  // of a macro, or of a variable or type at global scope
    function,    // the declaration of a function at global scope
  } role;
  std::string_view result_type;  // of a function: the word before its name
};

// Calls `visit` for each identifier outside comments and literals.
void scan_names(std::string_view text, const std::function<void(const Mention&)>& visit);

}  // namespace wavecast::jit
