#include "runtime/spec/parameters.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "runtime/tensor/formats.h"

namespace wavecast::runtime {
namespace {

constexpr size_t kMaxParameters = 64;

// A value for one or more parameters: their words for the kernel's label, and their C++ source.
struct ParameterChoice {
  std::string label;
  std::string definitions;
};

template <class Parse>
auto attempt(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error&) {
    return std::nullopt;
  }
}

// True for a C++ integer or floating-point literal, with an optional minus sign.
bool is_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const std::string_view digits = text.substr(0, text.find_last_not_of("ul") + 1);
  if (digits.starts_with("0x") ? parse_integer<uint64_t>(digits.substr(2), 16)
                               : parse_integer<uint64_t>(digits)) {
    return true;
  }
  if (text.ends_with('f')) text.remove_suffix(1);
  double value = 0;
  return text.find_first_of("0123456789.") == 0 &&
         text.find_first_of(".e") != std::string_view::npos &&
         std::from_chars(text.begin(), text.end(), value).ptr == text.end();
}

ParameterChoice define(const std::string& name, const std::string& text,
                       const jit::Target& target) {
  const auto choice = [&](std::string_view value, const std::string& definition) {
    return ParameterChoice{fmt::format(" {}={}", name, value), definition + ";\n"};
  };
  const std::string value = lowercase(trim(text));
  if (value == "true" || value == "false" || is_number(value)) {
    // C++ would read an integer with a leading zero as octal.
    const std::string_view digits = std::string_view(value).substr(value[0] == '-' ? 1 : 0);
    if (digits.starts_with('0') && digits.find_first_of("0123456789", 1) == 1 &&
        digits.find_first_of(".e") == std::string_view::npos) {
      reject("{}={}: leave out the leading zero", name, text);
    }
    return choice(value, fmt::format("constexpr auto {} = {}", name, value));
  }
  if (const auto round = attempt([&] { return parse_round(value); })) {
    return choice(name_of(*round),
                  fmt::format("constexpr auto {} = wavecast::Round::{}", name, name_of(*round)));
  }
  try {
    const Dtype dtype = value == "int" ? Dtype::i32 : parse_format(value, &target);
    return choice(name_of(dtype),
                  fmt::format("using {} = {}{}", name,
                              dtype == Dtype::boolean ? "" : "wavecast::", name_of(dtype)));
  } catch (const Error& error) {
    reject("{}={} is no number, true, false, rounding mode or format ({})", name, text,
           error.what());
  }
}

// Parameters are sorted by name, so that the order of the words does not change the cache key.
std::vector<ParameterChoice> combinations(const Words& parameters, const jit::Target& target) {
  std::map<std::string, std::vector<ParameterChoice>> choices;
  for (const std::string& word : parameters) {
    const auto [name, list] = split_word(word);
    if (name.empty() || identifier_length(name) != name.size()) {
      reject("a parameter's name is an identifier, such as T, and not '{}'", name);
    }
    if (list.find('=') != std::string::npos) {
      reject("'{}': spaces separate parameters, and commas their values", word);
    }
    if (choices.size() == kMaxParameters) reject("the limit is {} parameters", kMaxParameters);
    if (choices.contains(name)) reject("{}= is given twice", name);
    std::vector<ParameterChoice>& values = choices[name];
    const std::vector<std::string> texts = split(list, ",");
    check_combinations(texts.size());
    std::set<std::string> labels;
    for (const std::string& text : texts) {
      ParameterChoice choice = define(name, text, target);
      if (labels.insert(choice.label).second) values.push_back(std::move(choice));
    }
    if (values.empty()) reject("{}= needs a value", name);
  }
  std::vector<ParameterChoice> all(1);
  if (!choices.empty()) {
    all[0].definitions = "#include \"wavecast/number.h\"\n#line 1 \"<parameters>\"\n";
  }
  for (const auto& [name, values] : choices) {
    check_combinations(all.size() * values.size());
    std::vector<ParameterChoice> product;
    for (const ParameterChoice& so_far : all) {
      for (const ParameterChoice& next : values) {
        product.push_back({so_far.label + next.label, so_far.definitions + next.definitions});
      }
    }
    all = std::move(product);
  }
  return all;
}

}  // namespace

void check_source_size(uint64_t bytes) {
  if (bytes > uint64_t{1} << 30) {
    reject("the kernels come to over 1 GiB of source: warm fewer at a time");
  }
}

std::vector<jit::Program> user_programs(const jit::UserCode& code, const Words& parameters,
                                        const jit::Target& target) {
  std::vector<jit::Program> programs;
  const std::vector<ParameterChoice> choices = combinations(parameters, target);
  for (const ParameterChoice& choice : choices) {
    programs.push_back(jit::user_program(code, choice.definitions, choice.label, target));
    check_source_size(programs.front().size() * choices.size());
  }
  return programs;
}

jit::Program user_program(const jit::UserCode& code, const Words& parameters,
                          const jit::Target& target) {
  std::vector<jit::Program> programs = user_programs(code, parameters, target);
  if (programs.size() > 1) reject("give each parameter one value here; lists are for warm");
  return std::move(programs.front());
}

}  // namespace wavecast::runtime
