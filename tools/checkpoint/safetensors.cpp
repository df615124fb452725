#include "tools/checkpoint/safetensors.h"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/fields.h"
#include "runtime/tensor/tensor.h"

namespace wavecast::checkpoint {
namespace {

using nlohmann::json;

// The format's own limit.
constexpr uint64_t kMaxHeaderSize = 100'000'000;
constexpr int kMaxNesting = 8;
// Enough for half a million tensors. A parsed value takes many times the memory of its text.
constexpr size_t kMaxValues = 5'000'000;
constexpr std::string_view kMetadata = "__metadata__";
const std::string kNotePrefix = "wavecast:";  // NOLINT(bugprone-throwing-static-initialization)

template <class... Args>
[[noreturn]] void bad_safetensors(fmt::format_string<Args...> message, Args&&... args) {
  fail(WAVECAST_IO_ERROR, message, std::forward<Args>(args)...);
}

// A first pass over the JSON that rejects what json::parse would accept: a duplicate key, of which
// it keeps the last, nesting deep enough to exhaust the stack, and values enough to exhaust memory.
class HeaderValidator final : public nlohmann::json_sax<json> {
 public:
  bool null() override { return count(); }
  bool boolean(bool /*value*/) override { return count(); }
  bool number_integer(number_integer_t /*value*/) override { return count(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return count(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return count(); }
  bool string(string_t& /*value*/) override { return count(); }
  bool binary(binary_t& /*value*/) override { return count(); }
  bool start_object(size_t /*size*/) override { return enter(); }
  bool start_array(size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    if (!open_.back().names.insert(name).second) {
      bad_safetensors("the header names '{}' twice", name);
    }
    if (open_.size() == 1) entry_ = name;
    return true;
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const json::exception& /*error*/) override {
    bad_safetensors("the header is not valid JSON at its byte {}", position);
  }

 private:
  struct OpenValue {
    std::set<std::string> names;  // empty for a list
    int members = 0;
  };

  bool count() {
    if (++values_ > kMaxValues) bad_safetensors("the header has more than {} values", kMaxValues);
    if (!open_.empty() && open_.back().names.empty() &&
        ++open_.back().members > runtime::kMaxRank) {
      bad_safetensors(
          "'{}' has a list of more than {} values, which is the limit on a tensor's axes", entry_,
          runtime::kMaxRank);
    }
    return true;
  }

  bool enter() {
    if (open_.size() == kMaxNesting) {
      bad_safetensors("the header is nested more than {} deep", kMaxNesting);
    }
    count();
    open_.emplace_back();
    return true;
  }

  bool leave() {
    open_.pop_back();
    return true;
  }

  std::vector<OpenValue> open_;
  std::string entry_;  // the top-level key that is being read
  size_t values_ = 0;
};

json parse_object(std::string_view text) {
  HeaderValidator validator;
  json::sax_parse(text, &validator);
  json object = json::parse(text);
  if (!object.is_object()) bad_safetensors("the header is not a JSON object");
  return object;
}

std::vector<int64_t> read_sizes(const json& entry, const char* field, const std::string& name) {
  const auto is_size = [](const json& value) {
    return value.is_number_unsigned() && value.get<uint64_t>() <= INT64_MAX;
  };
  if (!entry.contains(field) || !entry[field].is_array() ||
      !std::all_of(entry[field].begin(), entry[field].end(), is_size)) {
    bad_safetensors("tensor '{}' needs \"{}\", a list of whole numbers from 0", name, field);
  }
  return entry[field].get<std::vector<int64_t>>();
}

StoredTensor read_entry(const std::string& name, const json& entry, std::string_view data) {
  if (!entry.contains("dtype") || !entry["dtype"].is_string()) {
    bad_safetensors("tensor '{}' has no \"dtype\"", name);
  }
  StoredTensor tensor{
      .name = name, .foreign_type = entry["dtype"], .shape = read_sizes(entry, "shape", name)};
  for (int i = 0; i < runtime::kFormatCount && !tensor.foreign_type.empty(); ++i) {
    if (runtime::safetensors_name(static_cast<Dtype>(i)) != tensor.foreign_type) continue;
    tensor.dtype = static_cast<Dtype>(i);
    tensor.bits = kFormats[i].bits;
  }
  if (tensor.foreign_type == "C64") tensor.bits = 64;
  if (tensor.bits == 0) {
    bad_safetensors("tensor '{}' has the unknown dtype '{}'", name, tensor.foreign_type);
  }

  const std::vector<int64_t> offsets = read_sizes(entry, "data_offsets", name);
  if (offsets.size() != 2 || offsets[0] > offsets[1]) {
    bad_safetensors("tensor '{}' needs \"data_offsets\" [begin, end]", name);
  }
  if (offsets[1] > std::ssize(data)) {
    bad_safetensors(
        "the file is truncated: tensor '{}' ends at byte {} of the data, but there are {}", name,
        offsets[1], data.size());
  }
  tensor.bytes = data.substr(offsets[0], offsets[1] - offsets[0]);
  if (tensor.count() * tensor.bits != tensor.bytes.size() * 8) {
    bad_safetensors("tensor '{}' has {} bytes, but its shape says {} elements of {}", name,
                    tensor.bytes.size(), tensor.count(), tensor.foreign_type);
  }
  return tensor;
}

// Sorts the tensors by offset, and checks that they cover the data with no gap or overlap.
void check_contiguous(std::vector<StoredTensor>& tensors, std::string_view data) {
  std::ranges::stable_sort(
      tensors, {}, [](const StoredTensor& t) { return std::pair(t.bytes.data(), t.bytes.size()); });
  const char* next = data.data();
  for (const StoredTensor& tensor : tensors) {
    if (tensor.bytes.data() < next) {
      bad_safetensors("tensor '{}' overlaps the one before it", tensor.name);
    }
    if (tensor.bytes.data() > next) {
      bad_safetensors("there is a gap in the data before tensor '{}'", tensor.name);
    }
    next += tensor.bytes.size();
  }
  if (next != data.data() + data.size()) {
    bad_safetensors("{} bytes at the end belong to no tensor", data.data() + data.size() - next);
  }
}

// Restores a tensor that was stored as U8, from its "wavecast:NAME" metadata entry.
void apply_note(StoredTensor& tensor, const std::string& text) {
  const json note = parse_object(text);
  const bool is_bytes = tensor.dtype == Dtype::u8;
  const Dtype dtype = runtime::parse_format(note.value("format", ""));
  tensor.dtype = dtype;
  tensor.bits = runtime::width_of(dtype, note.value("packed", true));
  tensor.shape = read_sizes(note, "shape", tensor.name);
  if (!is_bytes || tensor.byte_count() != tensor.bytes.size()) {
    bad_safetensors("it does not match the tensor's bytes");
  }
}

void read_metadata(const json& metadata, Contents& contents) {
  if (!metadata.is_null() && !metadata.is_object()) {
    bad_safetensors("{} is not a JSON object", kMetadata);
  }
  for (const auto& [key, value] : metadata.items()) {
    if (!value.is_string()) bad_safetensors("the metadata entry '{}' is not a string", key);
    contents.metadata[key] = value;
  }
  for (StoredTensor& tensor : contents.tensors) {
    const auto note = contents.metadata.extract(kNotePrefix + tensor.name);
    try {
      if (note) apply_note(tensor, note.mapped());
    } catch (const std::exception& error) {
      bad_safetensors("the metadata entry '{}' is wrong: {}", note.key(), error.what());
    }
  }
}

// The tensor's safetensors dtype, or an empty string if it has to be stored as U8.
std::string_view stored_type(const StoredTensor& tensor) {
  if (!tensor.dtype) return tensor.foreign_type;
  if (tensor.bits != runtime::format_of(*tensor.dtype).bits ||
      tensor.count() * tensor.bits % 8 != 0) {
    return {};
  }
  return runtime::safetensors_name(*tensor.dtype == Dtype::tf32 ? Dtype::f32 : *tensor.dtype);
}

}  // namespace

Contents read_safetensors(std::string_view file) {
  uint64_t size = 0;
  if (file.size() < sizeof(size)) {
    bad_safetensors("the file is truncated: it has only {} bytes", file.size());
  }
  std::memcpy(&size, file.data(), sizeof(size));
  file.remove_prefix(sizeof(size));
  if (size > kMaxHeaderSize) {
    bad_safetensors(
        "not a .safetensors or .npy file: its header would have {} bytes, and the limit is {}",
        size, kMaxHeaderSize);
  }
  if (size > file.size()) {
    bad_safetensors("the file is truncated: its header should have {} bytes, but {} remain", size,
                    file.size());
  }

  const json header = parse_object(file.substr(0, size));
  Contents contents;
  for (const auto& [name, entry] : header.items()) {
    if (name != kMetadata) contents.tensors.push_back(read_entry(name, entry, file.substr(size)));
  }
  check_contiguous(contents.tensors, file.substr(size));
  if (header.contains(kMetadata)) read_metadata(header[std::string(kMetadata)], contents);
  return contents;
}

std::string safetensors_header(const Contents& contents) {
  json header = json::object();
  Metadata metadata = contents.metadata;
  uint64_t offset = 0;
  for (const StoredTensor& tensor : contents.tensors) {
    json& entry = header[tensor.name];
    entry = {{"dtype", stored_type(tensor)},
             {"shape", tensor.shape},
             {"data_offsets", {offset, offset + tensor.byte_count()}}};
    offset += tensor.byte_count();
    if (tensor.dtype && stored_type(tensor).empty()) {
      entry["dtype"] = "U8";
      entry["shape"] = tensor.shape_as_bytes();
      const json note{{"format", runtime::name_of(*tensor.dtype)},
                      {"packed", tensor.bits < 8},
                      {"shape", tensor.shape}};
      metadata[kNotePrefix + tensor.name] = note.dump();
    }
  }
  if (!metadata.empty()) header[std::string(kMetadata)] = metadata;
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  return join_fields({text});
}

}  // namespace wavecast::checkpoint
