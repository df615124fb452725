#include "tools/verify/check.h"

#include <algorithm>

#include "jit/error.h"
#include "jit/text.h"

namespace wavecast::verify {

Check op_check(const runtime::Spec& spec, std::string what,
               std::function<Tally(runtime::Kernel&)> run, std::vector<size_t> variants) {
  return {
      .kernel = spec.text(),
      .what = std::move(what),
      .run = [spec, run = std::move(run)](
                 runtime::Context& context,
                 runtime::Device& device) { return run(context.kernel(spec, device.id())); },
      .jobs =
          [spec, variants = std::move(variants)](const jit::Destination& destination) {
            std::vector<runtime::WarmJob> jobs;
            jobs.reserve(variants.size());
            for (const size_t variant : variants) {
              jobs.push_back({spec.op().program(spec, variant, destination.target), destination});
            }
            return jobs;
          }};
}

std::set<runtime::Spec> specs_of(const std::string& op, std::span<const char* const> lines,
                                 const jit::Target& target) {
  std::set<runtime::Spec> specs;
  for (const char* line : lines) {
    for (const auto& spec : runtime::expand_specs(runtime::split_words(op + " " + line), target)) {
      specs.insert(spec);
    }
  }
  return specs;
}

std::vector<Check> checks_for(const runtime::Words& words, const jit::Target& target,
                              bool exhaustive) {
  const std::string suite = words.empty() ? "" : lowercase(words.front());
  std::vector<std::string> suites;
  for (const runtime::Op* op : runtime::all_ops()) suites.emplace_back(op->name);
  suites.emplace_back("library");
  if (!suite.empty() && std::ranges::count(suites, suite) == 0) {
    reject("cannot verify '{}': choose {}", words.front(), list_choices(suites));
  }
  if (exhaustive && !suite.empty() && suite != "cast" && suite != "math") {
    reject("--exhaustive is for cast and math, not {}", suite);
  }
  if (suite == "library" && words.size() > 1) reject("library takes no key=value words");
  std::vector<Check> checks;
  const auto add = [&](std::vector<Check> more) {
    std::ranges::move(more, std::back_inserter(checks));
  };
  const auto wants = [&](const std::string& name) { return suite.empty() || suite == name; };
  const auto words_for = [&](const std::string& op) {
    return suite.empty() ? runtime::Words{op} : words;
  };
  if (wants("cast")) add(cast_checks(words_for("cast"), target, exhaustive));
  if (wants("math")) add(math_checks(words_for("math"), target, exhaustive));
  if (exhaustive) return checks;
  if (wants("map")) add(map_checks(words_for("map"), target));
  if (wants("to_fnuz")) add(fnuz_checks(words_for("to_fnuz"), target));
  for (const runtime::Op* op : runtime::all_ops()) {
    const std::string name(op->name);
    if (!op->is_elementwise() && wants(name)) add(row_checks(words_for(name), target));
  }
  if (wants("library")) {
    for (const auto more : {warp_checks, memory_checks, familiar_checks, reciprocal_checks}) {
      add(more());
    }
  }
  return checks;
}

}  // namespace wavecast::verify
