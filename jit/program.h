// Source text and the embedded headers that it uses.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/digest.h"
#include "jit/target.h"

namespace wavecast::jit {

struct Header {
  std::string_view name;  // as in an #include
  std::string_view text;
};

// Everything in kernels_src/. The build generates its definition.
std::span<const Header> embedded_headers();

// An option of users' kernels on the CPU, which the Clang worker acts on.
constexpr std::string_view kFindRacesOption = "--find-races";

// Defining this macro leaves a user's kernel without the names of jit/user/on_demand.h.
constexpr std::string_view kWithoutOnDemandNames = "WAVECAST_WITHOUT_ON_DEMAND_NAMES";

// The source of one kernel.
struct Program {
  std::string label;  // for people: the spec and the variant
  std::string entry;  // the kernel's symbol; empty for a user's kernel, whose binary names it
  std::string body;   // Source prepends the warp size and, for a user's kernel, the target header
  // Set for an op, whose body depends on the target: generates the same kernel for another target.
  std::function<Program(const Target&)> regenerate;

  // Only users' kernels set the fields below.
  std::vector<std::pair<std::string, std::string>> headers;  // names and texts
  std::vector<std::string> options;
  bool hip_header = false;  // whether the kernel needs hipRTC's built-in header

  [[nodiscard]] bool is_an_op() const { return !entry.empty(); }
  [[nodiscard]] Program for_target(const Target& target) const {
    return regenerate ? regenerate(target) : *this;
  }
  // The bytes of text that the program holds.
  [[nodiscard]] size_t size() const;
};

// Headers that include one another. Each is scanned and hashed once, at construction, so that
// computing a cache key need not read them again.
class HeaderSet {
 public:
  explicit HeaderSet(std::span<const Header> headers);
  static const HeaderSet& embedded();

  // Adds to `found` the headers that `text` includes, directly or not.
  void collect(std::string_view text, std::vector<Header>& found) const;

  // Appends to `bytes` a digest of the headers that `text` includes, directly or not.
  void fingerprint(std::string_view text, std::string& bytes) const;

 private:
  struct IndexedHeader {
    Header header;
    std::vector<const IndexedHeader*> includes;
    Digest digest;  // of this header and all that it includes
  };
  template <class Use>
  void for_each_include(std::string_view text, Use use) const;
  static void add_with_includes(const IndexedHeader& indexed, std::vector<Header>& found);

  std::vector<IndexedHeader> headers_;  // sorted by name
};

// A program as a compiler sees it. The program must outlive it.
struct Source {
  std::string text;
  std::vector<Header> headers;  // those that the text includes, directly or not

  Source(const Program& program, const Target& target);
};

// A hash of all that is in the program's Source.
Digest source_digest(const Program& program, const Target& target,
                     const HeaderSet& headers = HeaderSet::embedded());

}  // namespace wavecast::jit
