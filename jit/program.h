// Source text and the embedded headers that it uses.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cache/digest.h"
#include "jit/target.h"

namespace wavecast::jit {

struct Header {
  std::string_view name;  // as in an #include
  std::string_view text;
};

// Everything in kernels_src/. The build generates its definition.
std::span<const Header> embedded_headers();

// One kernel, before a target is chosen.
struct Program {
  std::string label;  // for people: the spec and the variant
  std::string entry;  // the kernel's symbol; empty for a user's kernel, whose binary says it
  std::string body;   // source that may assume a target header

  // The rest is for users' kernels.
  std::vector<std::pair<std::string, std::string>> headers;  // names and texts
  std::vector<std::string> options;
  bool hip_header = false;  // whether it needs hipRTC's built-in header
};

// A program as a compiler sees it. It points into the program.
struct Source {
  std::string text;
  std::vector<Header> headers;  // those that the text includes, directly or not

  Source(const Program& program, const Target& target);

  [[nodiscard]] cache::Digest digest() const;
};

}  // namespace wavecast::jit
