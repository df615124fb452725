#include "runtime/manifest/manifest.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "runtime/manifest/json_lines.h"

namespace wavecast::runtime {
namespace {

using Json = nlohmann::json;

constexpr size_t kMaxItems = 100'000;
constexpr size_t kMaxValues = 100'000;  // in one item

// Refuses a repeated key, of which nlohmann::json would silently keep the last.
Json parse_object(std::string_view text) {
  std::vector<std::set<std::string>> keys;
  size_t values = 0;
  const auto check = [&](int /*depth*/, Json::parse_event_t event, Json& parsed) {
    if (++values > kMaxValues) reject("it has over {} values", kMaxValues);
    if (event == Json::parse_event_t::object_start) keys.emplace_back();
    if (event == Json::parse_event_t::object_end) keys.pop_back();
    if (event == Json::parse_event_t::key && !keys.back().insert(parsed).second) {
      reject("\"{}\" is given twice", parsed.get<std::string>());
    }
    return true;
  };
  try {
    return Json::parse(text, check);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    const size_t dash = message.find(" - ");
    reject("it is not JSON: {:.200}",
           dash == std::string_view::npos ? message : message.substr(dash + 3));
  }
}

// Removes the member `name`, in any letter case, and returns its value. Null if there is none.
Json take_member(Json& object, std::string_view name) {
  Json value;
  for (auto each = object.begin(); each != object.end();) {
    if (lowercase(each.key()) != name) {
      ++each;
      continue;
    }
    if (!value.is_null()) reject("\"{}\" is given twice", name);
    value = std::move(*each);
    each = object.erase(each);
  }
  return value;
}

std::string string_of(const Json& value, std::string_view name) {
  if (value.is_null()) reject("\"{}\" is missing", name);
  if (!value.is_string()) reject("\"{}\" has to be a string", name);
  return value;
}

std::vector<std::string> strings_of(const Json& value, std::string_view name) {
  if (value.is_object()) reject("\"{}\" has to be a list of strings", name);
  std::vector<std::string> strings;
  for (const Json& each : value) strings.push_back(string_of(each, name));
  return strings;
}

std::string word_of(const std::string& key, const Json& value) {
  if (value.is_object() || value.empty()) reject("\"{}\" needs a value, or a list of values", key);
  if (lowercase(key) == "expr" && value.size() > 1) reject("give each expr a line of its own");
  std::string word = key;
  for (const Json& each : value) {
    if (!each.is_primitive() || each.is_null()) {
      reject("\"{}\" lists {}, which is no value", key, each.type_name());
    }
    word += word.size() == key.size() ? '=' : ',';
    word += each.is_string() ? each.get<std::string>() : each.dump();
  }
  return word;
}

// Each remaining member becomes a key=value word. So does each member of "parameters", which is for
// names that would clash with the manifest's own, such as "op".
void add_words(Json& object, Words& words) {
  const Json nested = take_member(object, "parameters");
  if (!nested.is_null() && !nested.is_object()) reject("\"parameters\" has to be an object");
  for (const Json* keys : {&std::as_const(object), &nested}) {
    for (const auto& [key, value] : keys->items()) words.push_back(word_of(key, value));
  }
}

jit::SourceFile source_file(Json object, size_t file_count) {
  if (!object.is_object()) reject("\"files\" has to be a list of objects");
  jit::SourceFile file{.name = string_of(take_member(object, "name"), "name")};
  if (const Json hex = take_member(object, "hex"); hex.is_null()) {
    file.text = string_of(take_member(object, "text"), "text");
  } else if (auto bytes = from_hex(string_of(hex, "hex"))) {
    file.text = *std::move(bytes);
  } else {
    reject("\"hex\" has to be pairs of lowercase hex digits");
  }
  const Json includes = take_member(object, "includes");
  for (const auto& [operand, index] : includes.items()) {
    if (!includes.is_object() || !index.is_number_unsigned() || index == 0 || index >= file_count) {
      reject(R"("includes" has to map each #include to a header's index in "files")");
    }
    file.includes[operand] = index;
  }
  if (!object.empty()) reject("a file has no key \"{}\"", object.begin().key());
  return file;
}

void read_user_kernel(Json& object, ManifestItem& item) {
  jit::UserCode code{.entry = string_of(take_member(object, "entry"), "entry"),
                     .options = strings_of(take_member(object, "options"), "options")};
  const Json hip_header = take_member(object, "hip_header");
  if (!hip_header.is_null() && !hip_header.is_boolean()) reject("\"hip_header\" is true or false");
  code.hip_header = hip_header == true;
  const Json files = take_member(object, "files");
  if (files.is_null()) {
    const std::vector<std::string> folders = strings_of(take_member(object, "include"), "include");
    item.file = {.file_name = string_of(take_member(object, "file"), "file"),
                 .entry = code.entry,
                 .include_dirs = {folders.begin(), folders.end()},
                 .options = code.options,
                 .hip_header = code.hip_header};
    return;
  }
  if (!files.is_array() || files.empty()) reject("\"files\" has to be a list of objects");
  for (const Json& file : files) code.files.push_back(source_file(file, files.size()));
  item.code = std::move(code);
}

ManifestItem item_of(size_t line, std::string_view text) {
  Json object = parse_object(text);
  ManifestItem item{.line = line};
  const std::string op(trim(string_of(take_member(object, "op"), "op")));
  if (lowercase(op) == "kernel") {
    read_user_kernel(object, item);
  } else {
    item.words.push_back(op);
  }
  add_words(object, item.words);
  return item;
}

// Throws if the text is not UTF-8.
std::string json_string(std::string_view text) { return Json(text).dump(); }

void add_member(std::string& object, std::string_view key, const std::string& json) {
  object += fmt::format("{}{}: {}", object.empty() ? "" : ", ", json_string(key), json);
}

std::string file_json(const jit::SourceFile& file) {
  std::string members;
  add_member(members, "name", json_string(file.name));
  try {
    add_member(members, "text", json_string(file.text));
  } catch (const Json::type_error&) {
    add_member(members, "hex", json_string(to_hex(file.text)));
  }
  if (!file.includes.empty()) add_member(members, "includes", Json(file.includes).dump());
  return "{" + members + "}";
}

}  // namespace

std::vector<ManifestItem> parse_manifest(std::string_view text) {
  std::vector<ManifestItem> items;
  for_each_json_object(text, [&](size_t line, std::string_view object) {
    if (items.size() == kMaxItems) reject("line {}: the limit is {} items", line, kMaxItems);
    items.push_back(
        in_context(fmt::format("line {}", line), [&] { return item_of(line, object); }));
  });
  return items;
}

std::string manifest_line(const Words& spec) {
  std::string members;
  std::string nested;
  add_member(members, "op", json_string(spec.front()));
  for (const std::string& word : std::span(spec).subspan(1)) {
    const auto [key, value] = split_word(word);
    const bool is_reserved = lowercase(key) == "op" || lowercase(key) == "parameters";
    add_member(is_reserved ? nested : members, key, json_string(value));
  }
  if (!nested.empty()) add_member(members, "parameters", "{" + nested + "}");
  return "{" + members + "}";
}

std::string manifest_line(const jit::UserCode& code, const Words& parameters) {
  std::string members;
  add_member(members, "op", json_string("kernel"));
  add_member(members, "entry", json_string(code.entry));
  Json values = Json::object();
  for (const std::string& word : parameters) {
    const auto [name, value] = split_word(word);
    values[name] = value;
  }
  if (!values.empty()) add_member(members, "parameters", values.dump());
  if (!code.options.empty()) add_member(members, "options", Json(code.options).dump());
  if (code.hip_header) add_member(members, "hip_header", "true");
  std::string files;
  for (const jit::SourceFile& file : code.files) {
    files += (files.empty() ? "" : ", ") + file_json(file);
  }
  add_member(members, "files", "[" + files + "]");
  return "{" + members + "}";
}

}  // namespace wavecast::runtime
