// Source text and the embedded headers that it uses.
#pragma once

#include <functional>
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

// The source of one kernel.
struct Program {
  std::string label;  // for people: the spec and the variant
  std::string entry;  // the kernel's symbol; empty for a user's kernel, whose binary says it
  std::string body;   // an op's includes all that it needs, and a user's may assume a target header
  // An op's body depends on the target, and this generates the program anew for another.
  std::function<Program(const Target&)> regenerate;

  // The rest is for users' kernels.
  std::vector<std::pair<std::string, std::string>> headers;  // names and texts
  std::vector<std::string> options;
  bool hip_header = false;  // whether it needs hipRTC's built-in header

  [[nodiscard]] bool is_an_op() const { return !entry.empty(); }
  [[nodiscard]] Program for_target(const Target& target) const {
    return regenerate ? regenerate(target) : *this;
  }
  // Of its texts, in bytes.
  [[nodiscard]] size_t size() const;
};

// Headers that include one another. Each is read and hashed once, so that a cache hit need not.
class HeaderSet {
 public:
  explicit HeaderSet(std::span<const Header> headers);
  static const HeaderSet& embedded();

  // Adds those that the text includes, directly or not.
  void collect(std::string_view text, std::vector<Header>& found) const;

  // Appends bytes that change if any of those does.
  void fingerprint(std::string_view text, std::string& bytes) const;

 private:
  struct Known {
    Header header;
    std::vector<const Known*> includes;
    cache::Digest digest;  // of it and all that it includes
  };
  template <class Use>
  void for_each_include(std::string_view text, Use use) const;
  static void add_with_includes(const Known& known, std::vector<Header>& found);

  std::vector<Known> known_;  // by name
};

// A program as a compiler sees it. It points into the program.
struct Source {
  std::string text;
  std::vector<Header> headers;  // those that the text includes, directly or not

  Source(const Program& program, const Target& target);
};

// A hash of all that is in the program's Source.
cache::Digest source_digest(const Program& program, const Target& target,
                            const HeaderSet& headers = HeaderSet::embedded());

}  // namespace wavecast::jit
