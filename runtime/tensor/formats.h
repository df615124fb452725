// Host-side facts about formats and rounding modes: their names, widths and ranges.
#pragma once

#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

#include "jit/target.h"
#include "wavecast/format.h"
#include "wavecast/round.h"
#include "wavecast/wavecast.h"

namespace wavecast::runtime {

constexpr int kFormatCount = std::size(kFormats);
constexpr int kRoundCount = static_cast<int>(Round::stochastic) + 1;

inline const Format& format_of(Dtype dtype) { return kFormats[static_cast<int>(dtype)]; }
inline std::string_view name_of(Dtype dtype) { return format_of(dtype).name; }
inline bool is_float(Dtype dtype) { return format_of(dtype).exponent_bits > 0; }
// True for the floats of up to 32 bits, which all of `math`'s functions accept.
inline bool is_math_float(Dtype dtype) { return is_float(dtype) && format_of(dtype).bits <= 32; }
inline bool is_packable(Dtype dtype) { return format_of(dtype).bits < 8; }

// The name of the format's Dtype enumerator, for generated source.
inline std::string_view identifier(Dtype dtype) {
  return dtype == Dtype::boolean ? "boolean" : name_of(dtype);
}

// The bits that an element takes in memory.
inline int width_of(Dtype dtype, bool packed) {
  return packed || !is_packable(dtype) ? format_of(dtype).bits : 8;
}

// Conversions to and from the C API's constants, which start at 1.
inline wavecast_format to_c(Dtype dtype) { return static_cast<int>(dtype) + 1; }
inline std::optional<Dtype> from_c(wavecast_format format) {
  if (format < 1 || format > kFormatCount) return std::nullopt;
  return static_cast<Dtype>(format - 1);
}

// The target, if any, decides what "fp8" and "bf8" mean.
Dtype parse_format(std::string_view name, const jit::Target* target = nullptr);
Dtype format_from_dlpack(int code, int bits);

// Empty for a format that safetensors lacks.
std::string_view safetensors_name(Dtype dtype);

std::string_view name_of(Round round);
Round parse_round(std::string_view name);

// The largest finite value of a float of up to 32 bits.
float largest_float(Dtype dtype);

// Whether every finite value of `from` is a value of `to`, so that rounding cannot matter.
bool holds_all_of(Dtype to, Dtype from);

}  // namespace wavecast::runtime
