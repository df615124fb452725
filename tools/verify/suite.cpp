#include "tools/verify/suite.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "tools/verify/library/checks.h"
#include "tools/verify/rows/checks.h"

namespace wavecast::verify {
namespace {

constexpr std::string_view kLibrary = "library";

void append(std::vector<Check>& checks, std::vector<Check> more) {
  std::ranges::move(more, std::back_inserter(checks));
}

bool takes_exhaustive(const runtime::Op& op) {
  const OpReference* reference = find_reference(op);
  return reference != nullptr && reference->takes_exhaustive;
}

// `suite` is the first word, in lower case.
void check_selection(const std::string& suite, const runtime::Words& words, bool exhaustive) {
  std::vector<std::string> suites;
  std::vector<std::string> exhaustive_suites;
  for (const runtime::Op* op : runtime::all_ops()) {
    suites.emplace_back(op->name);
    if (takes_exhaustive(*op)) exhaustive_suites.emplace_back(op->name);
  }
  suites.emplace_back(kLibrary);
  if (std::ranges::count(suites, suite) == 0) {
    reject("cannot verify '{}': choose {}", words.front(), list_choices(suites));
  }
  if (exhaustive && std::ranges::count(exhaustive_suites, suite) == 0) {
    reject("--exhaustive is for {}, not {}", fmt::join(exhaustive_suites, " and "), suite);
  }
  if (suite == kLibrary && words.size() > 1) reject("library takes no key=value words");
}

Check missing_reference(const runtime::Op& op) {
  return {
      .kernel = std::string(op.name),
      .what = "reference",
      .run = [&op](DeviceRef /*device*/) -> Tally { fail_without_reference(op); },
      .jobs =
          [](const jit::Destination& /*destination*/) { return std::vector<runtime::WarmJob>(); }};
}

}  // namespace

std::vector<Check> checks_of_op(const runtime::Op& op, const Selection& selection) {
  const OpReference* reference = find_reference(op);
  if (reference == nullptr) return {missing_reference(op)};
  if (reference->checks != nullptr) return reference->checks(*reference, selection);
  std::vector<Check> checks;
  for (const runtime::Spec& spec : selected_specs(*reference, selection)) {
    append(checks, spec.is_elementwise() ? elementwise_checks(spec, reference->elements)
                                         : rows::row_checks(spec));
  }
  return checks;
}

std::vector<Check> checks_for(const runtime::Words& words, const jit::Target& target,
                              bool exhaustive) {
  const std::string suite = words.empty() ? "" : lowercase(words.front());
  if (!suite.empty()) check_selection(suite, words, exhaustive);

  // The elementwise ops come first: the row ops round through the same conversions, so a fault
  // there is easier to read in the simpler checks.
  std::vector ops(runtime::all_ops().begin(), runtime::all_ops().end());
  std::ranges::stable_partition(ops, &runtime::Op::is_elementwise);
  std::vector<Check> checks;
  for (const runtime::Op* op : ops) {
    if ((!suite.empty() && suite != op->name) || (exhaustive && !takes_exhaustive(*op))) continue;
    const runtime::Words own = suite.empty() ? runtime::Words{std::string(op->name)} : words;
    append(checks, checks_of_op(*op, {own, target, exhaustive}));
  }
  if (!exhaustive && (suite.empty() || suite == kLibrary)) {
    for (const auto list :
         {warp_checks, memory_checks, familiar_checks, stand_in_checks, c_math_checks,
          intrinsic_checks, small_float_checks, reciprocal_checks}) {
      append(checks, list());
    }
  }
  return checks;
}

}  // namespace wavecast::verify
