#include "runtime/tensor/formats.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace wavecast::runtime {
namespace {

struct Spellings {
  std::string_view safetensors;
  int dlpack_code;
  std::string_view aliases;
};

// In the order of kFormats.
constexpr std::array<Spellings, kFormatCount> kSpellings = {{
    {"F64", 2, "float64 fp64 double"},
    {"F32", 2, "float32 fp32 float single"},
    {"", 2, "tfloat32 tensorfloat32 xf32"},
    {"F16", 2, "float16 fp16 half"},
    {"BF16", 4, "bfloat16"},
    {"F8_E5M2", 12, "float8_e5m2 float8e5m2 fp8_e5m2"},
    {"F8_E4M3", 10, "float8_e4m3fn float8e4m3fn fp8_e4m3fn f8_e4m3fn fp8_e4m3"},
    {"F8_E4M3FNUZ", 11, "float8_e4m3fnuz float8e4m3fnuz fp8_e4m3fnuz"},
    {"F8_E5M2FNUZ", 13, "float8_e5m2fnuz float8e5m2fnuz fp8_e5m2fnuz"},
    {"F6_E2M3", 15, "float6_e2m3fn float6_e2m3 e2m3fn fp6_e2m3"},
    {"F6_E3M2", 16, "float6_e3m2fn float6_e3m2 e3m2fn fp6_e3m2"},
    {"F4", 17, "float4_e2m1fn float4_e2m1fn_x2 float4_e2m1 float4e2m1 e2m1fn fp4 fp4_e2m1 f4_e2m1"},
    {"F8_E8M0", 14, "float8_e8m0fnu float8_e8m0 float8e8m0 e8m0fnu ue8m0"},
    {"", 0, "int2"},
    {"", 0, "int4"},
    {"I8", 0, "int8"},
    {"I16", 0, "int16"},
    {"I32", 0, "int32"},
    {"I64", 0, "int64"},
    {"", 1, "uint2"},
    {"", 1, "uint4"},
    {"U8", 1, "uint8"},
    {"U16", 1, "uint16"},
    {"U32", 1, "uint32"},
    {"U64", 1, "uint64"},
    {"BOOL", 6, "boolean bool_"},
}};

constexpr std::array<std::string_view, kRoundCount> kRoundNames = {
    "nearest_even", "nearest_away", "toward_zero", "down", "up", "odd", "stochastic"};
constexpr std::array<std::string_view, kRoundCount> kRoundAliases = {"rn rne", "rna", "rz", "rd",
                                                                     "ru",     "ro",  "sr"};

bool has_word(std::string_view words, const std::string& word) {
  const std::vector<std::string> list = split(words, " ");
  return std::ranges::find(list, word) != list.end();
}

template <Dtype D>
long double largest_value() {
  using T = Traits<D>;
  if constexpr (T::kIsFloat) {
    const auto significand =
        static_cast<long double>((T::kMax & T::kMantissaMask) + T::kMantissaMask + 1);
    return std::ldexp(significand,
                      static_cast<int>(T::kMax >> T::kMantissaBits) - T::kBias - T::kMantissaBits);
  } else {
    return D == Dtype::boolean ? 1 : T::kMax + T::kHasSign;
  }
}

long double largest_magnitude(Dtype dtype) {
  constexpr auto kLargest = []<size_t... I>(std::index_sequence<I...>) {
    return std::array{&largest_value<static_cast<Dtype>(I)>...};
  }(std::make_index_sequence<kFormatCount>{});
  return kLargest.at(static_cast<size_t>(dtype))();
}

// Every value of the format is a multiple of 2 to the returned power.
int smallest_exponent(const Format& format) {
  if (format.exponent_bits == 0) return 0;
  return format.encoding == Encoding::exponent ? -format.bias
                                               : 1 - format.bias - format.mantissa_bits;
}

}  // namespace

Dtype parse_format(std::string_view name, const jit::Target* target) {
  // Drops a module's name, as in "torch.float16".
  const std::string word = lowercase(trim(name.substr(name.find_last_of('.') + 1)));
  const bool fnuz = target != nullptr && target->chip->fnuz;
  if (word == "fp8") return fnuz ? Dtype::e4m3fnuz : Dtype::e4m3fn;
  if (word == "bf8") return fnuz ? Dtype::e5m2fnuz : Dtype::e5m2;
  std::vector<std::string> names;
  for (size_t i = 0; i < kSpellings.size(); ++i) {
    const bool matches = word == kFormats[i].name || has_word(kSpellings.at(i).aliases, word) ||
                         (!word.empty() && word == lowercase(kSpellings.at(i).safetensors));
    if (matches) return static_cast<Dtype>(i);
    names.emplace_back(kFormats[i].name);
  }
  if (word.ends_with("e4m3")) {
    reject("unknown format '{}': choose e4m3fn (OCP, max 448) or e4m3fnuz (gfx942, max 240)", name);
  }
  if (word == "fp6") reject("unknown format '{}': choose e2m3 (max 7.5) or e3m2 (max 28)", name);
  reject("unknown format '{}': choose {}", name, list_choices(names));
}

Dtype format_from_dlpack(int code, int bits) {
  for (size_t i = 0; i < kSpellings.size(); ++i) {
    if (kSpellings.at(i).dlpack_code == code && kFormats[i].bits == bits) {
      return static_cast<Dtype>(i);
    }
  }
  reject("no format has DLPack code {} and {} bits", code, bits);
}

std::string_view safetensors_name(Dtype dtype) {
  return kSpellings.at(static_cast<size_t>(dtype)).safetensors;
}

std::string_view name_of(Round round) { return kRoundNames.at(static_cast<size_t>(round)); }

Round parse_round(std::string_view name) {
  const std::string word = lowercase(trim(name));
  for (size_t i = 0; i < kRoundNames.size(); ++i) {
    if (word == kRoundNames.at(i) || has_word(kRoundAliases.at(i), word)) {
      return static_cast<Round>(i);
    }
  }
  reject("unknown rounding mode '{}': choose {}", name,
         list_choices({kRoundNames.begin(), kRoundNames.end()}));
}

float largest_float(Dtype dtype) { return static_cast<float>(largest_magnitude(dtype)); }

bool holds_all_of(Dtype to, Dtype from) {
  // A tf32 input is read as an f32.
  if (from == Dtype::tf32) from = Dtype::f32;
  if (from == to) return true;
  if (!is_float(to) || to == Dtype::e8m0) return false;
  const Format& source = format_of(from);
  const Format& result = format_of(to);
  int precision = source.mantissa_bits + 1;
  if (!is_float(from)) {
    precision = from == Dtype::boolean
                    ? 1
                    : source.bits - (source.encoding == Encoding::signed_integer ? 1 : 0);
  }
  return precision <= result.mantissa_bits + 1 &&
         smallest_exponent(source) >= smallest_exponent(result) &&
         largest_magnitude(from) <= largest_magnitude(to);
}

}  // namespace wavecast::runtime
