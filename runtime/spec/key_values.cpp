#include "runtime/spec/key_values.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/float_environment.h"
#include "base/text.h"

namespace wavecast::runtime {
namespace {

int parse_integer_key(const Key& key, std::string_view text) {
  const std::optional<int> value = parse_integer<int>(without_plus(text));
  if (!value || *value == INT32_MIN) {
    reject("{} is a whole number under 2^31, not '{}'", key.name, text);
  }
  return *value;
}

int parse_real(const Key& key, std::string_view text) {
  const DefaultFloatEnvironment environment;
  const std::string_view digits = without_plus(text);
  float value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  if (error != std::errc{} || end != digits.end() || !std::isfinite(value)) {
    reject("{} is a finite f32, such as 0.5 or 1e-6, and not '{}'", key.name, text);
  }
  return value == 0 ? 0 : std::bit_cast<int>(value);
}

int parse_operand(const Key& key, std::string_view text, const jit::Target& target) {
  const std::string word = lowercase(text);
  if (word == "none" || word == "false") return static_cast<int>(Presence::none);
  if (word == "true") return static_cast<int>(Presence::default_format);
  if (word == "scalar") return static_cast<int>(Presence::scalar);
  if (word.find_first_of("0123456789+-.") == 0) {
    reject("{}= takes no number here. It declares {}", key.name, key.help);
  }
  return static_cast<int>(parse_format(text, &target));
}

int parse_choice(const Key& key, std::string_view text) {
  const auto found = std::ranges::find(key.choices, lowercase(text));
  if (found == key.choices.end()) {
    reject("unknown {} '{}': choose {}", key.name, text,
           list_choices({key.choices.begin(), key.choices.end()}));
  }
  return static_cast<int>(found - key.choices.begin());
}

int parse_value(const Key& key, std::string_view text, const jit::Target& target) {
  switch (key.type) {
    case KeyType::round:
      return static_cast<int>(parse_round(text));
    case KeyType::boolean:
      return parse_boolean(key.name, text) ? 1 : 0;
    case KeyType::choice:
      return parse_choice(key, text);
    case KeyType::integer:
      return parse_integer_key(key, text);
    case KeyType::real:
      return parse_real(key, text);
    case KeyType::operand:
      return parse_operand(key, text, target);
    default:
      return static_cast<int>(parse_format(text, &target));
  }
}

void insert_all(const Key& key, std::set<int>& values) {
  if (key.type == KeyType::integer || key.type == KeyType::real) {
    reject("{}= takes numbers, and not 'all'", key.name);
  }
  const int count = key.type == KeyType::round                                     ? kRoundCount
                    : key.type == KeyType::boolean || key.type == KeyType::operand ? 2
                    : key.type == KeyType::choice ? static_cast<int>(key.choices.size())
                                                  : kFormatCount;
  const int first = key.type == KeyType::operand ? static_cast<int>(Presence::none) : 0;
  for (int value = first; value < first + count; ++value) {
    if (key.type != KeyType::narrow_format || is_math_float(static_cast<Dtype>(value))) {
      values.insert(value);
    }
  }
}

}  // namespace

std::set<int> parse_values(const Key& key, std::string_view text, const jit::Target& target) {
  std::set<int> values;
  for (const std::string& item : split(text, ",")) {
    if (lowercase(trim(item)) == "all") {
      insert_all(key, values);
    } else {
      values.insert(parse_value(key, trim(item), target));
    }
  }
  if (values.empty()) reject("{}= needs a value", key.name);
  return values;
}

std::string value_text(const Key& key, int value) {
  constexpr std::array kPresences = {"none", "true", "scalar"};
  switch (key.type) {
    case KeyType::round:
      return std::string(name_of(static_cast<Round>(value)));
    case KeyType::boolean:
      return value != 0 ? "true" : "false";
    case KeyType::choice:
      return std::string(key.choices[value]);
    case KeyType::integer:
      return std::to_string(value);
    case KeyType::real:
      return fmt::format("{}", std::bit_cast<float>(value));
    default:
      return value < kFormatCount ? std::string(name_of(static_cast<Dtype>(value)))
                                  : kPresences.at(value - static_cast<int>(Presence::none));
  }
}

}  // namespace wavecast::runtime
