// What `verify` knows about an op. tools/verify/ops/NAME.cpp holds the references of the ops in
// runtime/ops/NAME.cpp, and the build finds it by its file name.
#pragma once

#include <array>
#include <set>
#include <span>

#include "tools/verify/elementwise_checks.h"
#include "tools/verify/rows/row_reference.h"

namespace wavecast::verify {

// What the command line asks for, of one op.
struct Selection {
  runtime::Words words;  // the op's name, and then any key=value words
  const jit::Target& target;
  bool exhaustive = false;

  // With no key=value words, the op's standard specs are checked.
  [[nodiscard]] bool is_standard() const { return words.size() == 1; }
};

// Give `op`, `standard_specs`, and one of `rows`, `elements` and `checks`.
struct OpReference {
  std::string_view op;
  // Lines of key=value words, with lists as in `warm`. Together they should reach every path
  // through the op's kernels.
  std::span<const char* const> standard_specs;
  // The formats to check if the user gives key=value words, but no from=. May be empty.
  std::string_view default_from = "bf16,f32";

  rows::RowReference rows;
  ElementReference (*elements)(const runtime::Spec& spec);
  // For an op that lists its own checks, in place of the usual ones for its kind.
  std::vector<Check> (*checks)(const OpReference& reference, const Selection& selection);
  bool takes_exhaustive = false;  // whether `checks` heeds Selection::exhaustive
};

// What a file tools/verify/ops/NAME.cpp defines, as
// `extern "C" constinit const ReferenceList NAME_references`.
using ReferenceList = std::span<const OpReference>;

// Null if the op has no reference, or one that lacks standard specs or a function for its kind of
// op.
const OpReference* find_reference(const runtime::Op& op);
// Throws if find_reference gives null.
const OpReference& reference_of(const runtime::Op& op);
[[noreturn]] void fail_without_reference(const runtime::Op& op);

// Each distinct spec that the lines of key=value words expand to.
std::set<runtime::Spec> expand_lines(std::string_view op, std::span<const char* const> lines,
                                     const jit::Target& target);

// The standard specs, or else those that the selection's words name.
std::set<runtime::Spec> selected_specs(const OpReference& reference, const Selection& selection);

}  // namespace wavecast::verify
