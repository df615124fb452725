#include "tools/verify/op_reference.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace wavecast::verify {

// The build lists the files of tools/verify/ops in reference_files.inc.
#define WAVECAST_FILE(name) extern "C" const ReferenceList name##_references;
#include "reference_files.inc"
#undef WAVECAST_FILE

namespace {

bool can_check(const OpReference& reference, const runtime::Op& op) {
  const bool has_values = op.is_elementwise()
                              ? reference.elements != nullptr
                              : reference.rows.row != nullptr || reference.rows.tensors != nullptr;
  return !reference.standard_specs.empty() && (has_values || reference.checks != nullptr);
}

}  // namespace

const OpReference* find_reference(const runtime::Op& op) {
#define WAVECAST_FILE(name) name##_references,
  for (const ReferenceList list : {
#include "reference_files.inc"
       }) {
    const auto found = std::ranges::find(list, op.name, &OpReference::op);
    if (found != list.end() && can_check(*found, op)) return &*found;
  }
#undef WAVECAST_FILE
  return nullptr;
}

const OpReference& reference_of(const runtime::Op& op) {
  const OpReference* reference = find_reference(op);
  if (reference == nullptr) fail_without_reference(op);
  return *reference;
}

void fail_without_reference(const runtime::Op& op) {
  fail(WAVECAST_INTERNAL_ERROR,
       "{} has no reference: in tools/verify/ops/NAME.cpp, named like its file in runtime/ops, "
       "give it an OpReference with .standard_specs and .{}",
       op.name, op.is_elementwise() ? "elements" : "rows");
}

std::set<runtime::Spec> expand_lines(std::string_view op, std::span<const char* const> lines,
                                     const jit::Target& target) {
  std::set<runtime::Spec> specs;
  for (const char* line : lines) {
    const runtime::Words words = runtime::split_words(fmt::format("{} {}", op, line));
    std::ranges::copy(runtime::expand_specs(words, target), std::inserter(specs, specs.end()));
  }
  return specs;
}

std::set<runtime::Spec> selected_specs(const OpReference& reference, const Selection& selection) {
  if (selection.is_standard()) {
    return expand_lines(reference.op, reference.standard_specs, selection.target);
  }
  runtime::Words words = selection.words;
  const auto is_from = [](const std::string& word) { return lowercase(word).starts_with("from="); };
  if (!reference.default_from.empty() && std::ranges::none_of(words, is_from)) {
    words.push_back(fmt::format("from={}", reference.default_from));
  }
  const std::vector<runtime::Spec> specs = runtime::expand_specs(words, selection.target);
  return {specs.begin(), specs.end()};
}

}  // namespace wavecast::verify
