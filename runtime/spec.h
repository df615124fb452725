// Specs as text: an op's name, then key=value words.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "runtime/op.h"

namespace wavecast::runtime {

using Words = std::vector<std::string>;

// Quotes keep spaces in a word, as in a shell.
Words split_words(std::string_view text);

// The two sides of key=value.
std::pair<std::string, std::string> split_word(const std::string& word);

// Exactly what the words say: keys may be missing, and no default is filled in.
Spec parse_partial_spec(const Words& words, const jit::Target& target);

// Checks that the required keys are there.
std::vector<std::string> input_names(const Spec& spec);

// Checks that the required keys are there, and normalises.
Spec complete(Spec spec);

inline Spec parse_spec(const Words& words, const jit::Target& target) {
  return complete(parse_partial_spec(words, target));
}

// Refuses more than any cache should be asked to hold, before the memory for them is taken.
void check_combinations(size_t count);

// Every combination of comma lists and "all", as partial specs.
std::vector<Spec> expand_partial_specs(const Words& words, const jit::Target& target);

// The valid ones, completed, with each distinct kernel once.
std::vector<Spec> expand_specs(const Words& words, const jit::Target& target);

}  // namespace wavecast::runtime
