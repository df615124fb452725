#include "tools/checkpoint/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "runtime/tensor/tensor.h"

namespace wavecast::checkpoint {
namespace {

struct NumpyType {
  std::string_view code;
  Dtype dtype;
};

// ml_dtypes saves e5m2 as f1, though NumPy cannot load that.
constexpr std::array<NumpyType, 13> kNumpyTypes = {{
    {"f8", Dtype::f64},
    {"f4", Dtype::f32},
    {"f2", Dtype::f16},
    {"f1", Dtype::e5m2},
    {"i1", Dtype::i8},
    {"i2", Dtype::i16},
    {"i4", Dtype::i32},
    {"i8", Dtype::i64},
    {"u1", Dtype::u8},
    {"u2", Dtype::u16},
    {"u4", Dtype::u32},
    {"u8", Dtype::u64},
    {"b1", Dtype::boolean},
}};

[[noreturn]] void bad_npy(const std::string& message) { throw Error(WAVECAST_IO_ERROR, message); }

// The header is a Python dict with three known keys, so each value is found by its key.
class NpyHeader {
 public:
  explicit NpyHeader(std::string_view text) : text_(trim(text)) {
    if (!text_.starts_with('{') || !text_.ends_with('}')) {
      bad_npy("the header is not a Python dict");
    }
  }

  [[nodiscard]] std::string_view descr() const {
    const std::string_view value = text_after_key("descr");
    if (value.starts_with('[')) bad_npy("it holds a structured array, not numbers of one type");
    return enclosed(value, value.starts_with('"') ? "\"\"" : "''", "descr");
  }

  [[nodiscard]] bool fortran_order() const {
    const std::string_view value = text_after_key("fortran_order");
    if (!value.starts_with("True") && !value.starts_with("False")) {
      bad_npy("the header's fortran_order is not True or False");
    }
    return value.starts_with("True");
  }

  [[nodiscard]] std::vector<int64_t> shape() const {
    std::vector<int64_t> sizes;
    // Python 2 wrote an L after a long.
    for (const std::string& word : split(enclosed(text_after_key("shape"), "()", "shape"), ", L")) {
      sizes.push_back(parse_integer<int64_t>(word).value_or(-1));
      if (sizes.back() < 0) bad_npy(fmt::format("the header's shape has the size '{}'", word));
    }
    if (sizes.size() > runtime::kMaxRank) {
      bad_npy(fmt::format("the header's shape has more than {} axes", runtime::kMaxRank));
    }
    return sizes;
  }

 private:
  [[nodiscard]] std::string_view text_after_key(std::string_view key) const {
    const size_t at =
        std::min(text_.find(fmt::format("'{}'", key)), text_.find(fmt::format("\"{}\"", key)));
    const std::string_view rest =
        at == std::string_view::npos ? "" : trim(text_.substr(at + key.size() + 2));
    if (!rest.starts_with(':')) bad_npy(fmt::format("the header has no {}", key));
    return trim(rest.substr(1));
  }

  static std::string_view enclosed(std::string_view value, std::string_view pair,
                                   std::string_view key) {
    const size_t end = value.find(pair[1], 1);
    if (!value.starts_with(pair[0]) || end == std::string_view::npos) {
      bad_npy(fmt::format("the header's {} is malformed", key));
    }
    return value.substr(1, end - 1);
  }

  std::string_view text_;
};

// Parses the header, and leaves only the data in `file`.
NpyHeader take_header(std::string_view& file) {
  constexpr size_t kLengthAt = kNpyMagic.size() + 2;
  if (file.size() < kLengthAt + 4) {
    bad_npy(fmt::format("the file is truncated: it has only {} bytes", file.size()));
  }
  if (!file.starts_with(kNpyMagic)) {
    bad_npy("not an .npy file: it does not start with the NUMPY magic");
  }
  const int version = static_cast<unsigned char>(file[kNpyMagic.size()]);
  if (version < 1 || version > 3) {
    bad_npy(fmt::format("it has .npy version {}, but the known ones are 1 to 3", version));
  }
  const size_t length_size = version == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &file[kLengthAt], length_size);
  file.remove_prefix(kLengthAt + length_size);
  if (length > file.size()) {
    bad_npy(fmt::format("the file is truncated: its header should have {} bytes, but {} remain",
                        length, file.size()));
  }
  const NpyHeader header(file.substr(0, length));
  file.remove_prefix(length);
  return header;
}

// Returns the tensor's bytes in C order, little-endian.
std::string rearrange(const StoredTensor& tensor, bool fortran_order, bool big_endian) {
  const size_t size = tensor.bits / 8;
  std::string result(tensor.bytes.size(), '\0');
  for (uint64_t index = 0; index < result.size() / size; ++index) {
    uint64_t source = fortran_order ? 0 : index;
    uint64_t rest = index;
    for (size_t axis = tensor.shape.size(); fortran_order && axis-- > 0;
         rest /= tensor.shape[axis]) {
      source = source * tensor.shape[axis] + rest % tensor.shape[axis];
    }
    char* element = &result[index * size];
    std::memcpy(element, &tensor.bytes[source * size], size);
    if (big_endian) std::reverse(element, element + size);
  }
  return result;
}

}  // namespace

StoredTensor read_npy(std::string_view file) {
  const NpyHeader header = take_header(file);
  const std::string_view descr = header.descr();
  const std::string_view code =
      descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  StoredTensor tensor{
      .name = "x", .foreign_type = std::string(code), .shape = header.shape(), .bytes = file};
  if (const auto* type = std::ranges::find(kNumpyTypes, code, &NumpyType::code);
      type != kNumpyTypes.end()) {
    tensor.dtype = type->dtype;
  } else if (code != "V1" && code != "V2") {
    bad_npy(fmt::format(
        "it holds type '{}', which is not a float, an integer or a bool that wavecast knows",
        descr));
  }
  tensor.bits = (code[1] - '0') * 8;
  if (tensor.byte_count() != file.size()) {
    bad_npy(fmt::format("{}its shape needs {} bytes of data, but it has {}",
                        tensor.byte_count() > file.size() ? "the file is truncated: " : "",
                        tensor.byte_count(), file.size()));
  }
  if (header.fortran_order() || descr.starts_with('>')) {
    tensor.own(rearrange(tensor, header.fortran_order(), descr.starts_with('>')));
  }
  return tensor;
}

std::string npy_header(const StoredTensor& tensor) {
  const auto* type = std::ranges::find(
      kNumpyTypes, tensor.dtype == Dtype::tf32 ? Dtype::f32 : tensor.dtype, &NumpyType::dtype);
  std::string descr = fmt::format("|V{}", tensor.bits / 8);
  if (tensor.bits < 8) descr = "|u1";
  if (type != kNumpyTypes.end() && type->dtype != Dtype::e5m2) {
    descr = fmt::format("{}{}", tensor.bits == 8 ? '|' : '<', type->code);
  }
  const std::vector<int64_t> shape = tensor.bits < 8 ? tensor.shape_as_bytes() : tensor.shape;
  if (shape.size() > runtime::kMaxRank) reject("an .npy file cannot hold {} axes", shape.size());
  std::string dict = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 descr, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  // The data starts on a multiple of 64 bytes.
  constexpr size_t kPrefixSize = kNpyMagic.size() + 4;
  dict.resize((kPrefixSize + dict.size() + 64) / 64 * 64 - kPrefixSize - 1, ' ');
  dict += '\n';
  const std::array version_and_length{'\1', '\0', static_cast<char>(dict.size() % 256),
                                      static_cast<char>(dict.size() / 256)};
  return std::string(kNpyMagic)
      .append(version_and_length.begin(), version_and_length.end())
      .append(dict);
}

}  // namespace wavecast::checkpoint
