#include "tools/checkpoint/json_file.h"

#include <array>
#include <boost/algorithm/string/replace.hpp>

#include "base/error.h"
#include "base/file.h"

namespace wavecast::checkpoint {
namespace {

constexpr uint64_t kMaxJsonSize = 256 << 20;
// Copying and printing a value are recursive.
constexpr int kMaxJsonDepth = 64;
constexpr auto kNonFiniteNumbers =
    std::to_array<std::string_view>({"-Infinity", "Infinity", "NaN"});

// JSON has no such numbers, so in memory each is a string that starts with a zero byte.
std::string stand_in_for(std::string_view number) { return fmt::format(R"("\u0000{}")", number); }

std::string with_stand_ins(std::string_view text) {
  std::string result;
  bool is_in_string = false;
  while (!text.empty()) {
    const auto* number = std::ranges::find_if(
        kNonFiniteNumbers, [&](std::string_view each) { return text.starts_with(each); });
    const bool is_number = !is_in_string && number != kNonFiniteNumbers.end();
    const std::string_view token = is_number ? *number : text.substr(0, text[0] == '\\' ? 2 : 1);
    result += is_number ? stand_in_for(token) : token;
    if (token == "\"") is_in_string = !is_in_string;
    text.remove_prefix(token.size());
  }
  return result;
}

int depth_of(const nlohmann::json& json, int limit) {
  int deepest = 0;
  if (!json.is_structured() || limit == 0) return deepest;
  for (const nlohmann::json& member : json) {
    deepest = std::max(deepest, depth_of(member, limit - 1));
  }
  return deepest + 1;
}

}  // namespace

nlohmann::json read_json(const std::filesystem::path& path) {
  nlohmann::json json;
  try {
    json = nlohmann::json::parse(with_stand_ins(read_file(path, kMaxJsonSize)));
  } catch (const nlohmann::json::exception& error) {
    const std::string_view cause = error.what();
    fail(WAVECAST_IO_ERROR, "{} is no JSON object: {}", path.string(),
         cause.substr(cause.find("] ") + 2, 300));
  }
  if (!json.is_object()) fail(WAVECAST_IO_ERROR, "{} is no JSON object", path.string());
  if (depth_of(json, kMaxJsonDepth + 1) > kMaxJsonDepth) {
    fail(WAVECAST_IO_ERROR, "{} is nested more than {} deep", path.string(), kMaxJsonDepth);
  }
  return json;
}

std::string json_text(const nlohmann::json& json) {
  std::string text = json.dump(2, ' ', true) + '\n';
  for (const std::string_view number : kNonFiniteNumbers) {
    boost::replace_all(text, stand_in_for(number), number);
  }
  return text;
}

std::string text_at(const nlohmann::json& json, const char* key) {
  const auto found = json.find(key);
  return found != json.end() && found->is_string() ? found->get<std::string>() : "";
}

}  // namespace wavecast::checkpoint
