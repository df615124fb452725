// What a cast did to a file's numbers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/context.h"

namespace wavecast::cli {

struct CastStatistics {
  uint64_t elements = 0;
  uint64_t saturated = 0;   // beyond the format's range, and now at its end
  uint64_t overflowed = 0;  // was a number, and is now Inf or NaN, or wrapped around
  uint64_t zeroed = 0;      // was not zero, and now is
  // Over the elements that are finite before and after.
  long double max_error = 0;
  long double squared_error = 0;
  long double squared_input = 0;

  void add(const runtime::Spec& spec, std::string_view input, std::string_view output,
           uint64_t count);
  CastStatistics& operator+=(const CastStatistics& other);
};

struct CastRow {
  std::string name;
  runtime::Spec spec;
  CastStatistics statistics;
};

void print_copied(size_t copied);
void print_cast_report(const std::vector<CastRow>& rows, size_t copied, bool as_json);

}  // namespace wavecast::cli
