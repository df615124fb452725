#include "runtime/spec.h"

#include <algorithm>
#include <set>

#include "jit/error.h"
#include "jit/text.h"
#include "runtime/formats.h"

namespace wavecast::runtime {
namespace {

int parse_value(const Key& key, std::string_view text, const jit::Target& target) {
  if (key.type == KeyType::format) return static_cast<int>(parse_format(text, &target));
  if (key.type == KeyType::round) return static_cast<int>(parse_round(text));
  return parse_boolean(key.name, text) ? 1 : 0;
}

std::string_view value_text(const Key& key, int value) {
  if (key.type == KeyType::format) return name_of(static_cast<Dtype>(value));
  if (key.type == KeyType::round) return name_of(static_cast<Round>(value));
  return value != 0 ? "true" : "false";
}

std::set<int> parse_values(const Key& key, std::string_view text, const jit::Target& target) {
  std::set<int> values;
  for (const std::string& item : split(text, ",")) {
    if (lowercase(trim(item)) != "all") {
      values.insert(parse_value(key, item, target));
      continue;
    }
    const int count = key.type == KeyType::format  ? kFormatCount
                      : key.type == KeyType::round ? kRoundCount
                                                   : 2;
    for (int value = 0; value < count; ++value) values.insert(value);
  }
  if (values.empty()) reject("{}= needs a value", key.name);
  return values;
}

size_t find_key(const Op& op, const std::string& name) {
  const auto found = std::ranges::find(op.keys, name, &Key::name);
  if (found != op.keys.end()) return found - op.keys.begin();
  if (std::ranges::find(op.counters, name) != op.counters.end()) {
    reject("{} is given at launch and is no part of a kernel: leave it out here", name);
  }
  std::vector<std::string> names;
  for (const Key& key : op.keys) names.emplace_back(key.name);
  reject("unknown key '{}': choose {}", name, list_choices(names));
}

void apply_word(std::vector<Spec>& specs, std::string_view word, const jit::Target& target) {
  const Op& op = specs.front().op();
  const size_t equals = word.find('=');
  if (equals == std::string_view::npos) {
    reject("expected key=value, with no spaces, but got '{}'", word);
  }
  const size_t key = find_key(op, lowercase(word.substr(0, equals)));
  if (specs.front().has(key)) reject("{}= is given twice", op.keys[key].name);
  const std::set<int> values = parse_values(op.keys[key], word.substr(equals + 1), target);
  std::vector<Spec> product;
  for (Spec spec : specs) {
    for (const int value : values) {
      spec.set(key, value);
      product.push_back(spec);
    }
  }
  specs = std::move(product);
}

}  // namespace

std::string Spec::text() const {
  std::string text(op_->name);
  for (size_t key = 0; key < op_->keys.size(); ++key) {
    if (has(key)) {
      text += fmt::format(" {}={}", op_->keys[key].name, value_text(op_->keys[key], get<int>(key)));
    }
  }
  return text;
}

Words split_words(std::string_view text) { return split(text, " \t\r\n"); }

std::vector<Spec> expand_partial_specs(const Words& words, const jit::Target& target) {
  if (words.empty()) reject("a spec starts with an op, as in 'cast from=f32 to=e4m3fn'");
  const Op& op = find_op(words.front());
  std::vector<Spec> specs{Spec(op)};
  try {
    for (const std::string& word : std::span(words).subspan(1)) apply_word(specs, word, target);
  } catch (const Error& error) {
    reject("{}: {}", op.name, error.what());
  }
  return specs;
}

Spec parse_partial_spec(const Words& words, const jit::Target& target) {
  const std::vector<Spec> specs = expand_partial_specs(words, target);
  if (specs.size() > 1) {
    reject("{}: give each key one value here; lists and 'all' are for warm and verify",
           specs[0].op().name);
  }
  return specs.front();
}

Spec complete(Spec spec) {
  const Op& op = spec.op();
  for (size_t key = 0; key < op.keys.size(); ++key) {
    if (op.keys[key].required && !spec.has(key)) {
      reject("{}: {}= is missing: give {}", op.name, op.keys[key].name, op.keys[key].help);
    }
  }
  op.normalise(spec);
  return spec;
}

std::vector<Spec> expand_specs(const Words& words, const jit::Target& target) {
  std::set<Spec> distinct;
  for (const Spec& spec : expand_partial_specs(words, target)) distinct.insert(complete(spec));
  return {distinct.begin(), distinct.end()};
}

}  // namespace wavecast::runtime
