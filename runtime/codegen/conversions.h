// Stages that convert. Where the target has a plain function for a conversion it is used, and any
// other goes through the device library's templates, with the same bits.
#pragma once

#include "runtime/codegen/graph.h"
#include "wavecast/round.h"

namespace wavecast::codegen {

struct Rounding {
  Round mode = Round::nearest_even;
  bool saturates = false;

  // As a cast to a float does with its default keys.
  static Rounding usual_for(Dtype to);
};

// What a stage knows about the numbers that it rounds, which may spare their guards.
struct Known {
  bool is_in_range = false;  // finite or NaN, and gfx's fp8 instructions take them as they are
  bool has_no_nan = false;   // or none whose result matters
};

// A pack as it is in some format, and as floats.
struct Numbers {
  Dtype format;
  Value codes;
  Value floats;
  bool are_computed = false;  // and then rounded to that format
};

Value widen(Graph& graph, Value codes, Dtype from);
Value narrow(Graph& graph, Value floats, Dtype to, Rounding rounding, Known known = {});
Value convert(Graph& graph, Value codes, Dtype from, Dtype to, Rounding rounding);
Numbers round_to(Graph& graph, Value floats, Dtype format);

// These two convert between codes in registers and in memory, where one may take a whole byte.
Value load_codes(Graph& graph, Tensor tensor, std::string_view condition = {});
void store_codes(Graph& graph, Tensor tensor, Value codes);

Numbers read_numbers(Graph& graph, Tensor tensor);
Value read(Graph& graph, Tensor tensor);
// The even elements of a row that is twice as wide, and the odd ones.
std::pair<Value, Value> read_pairs(Graph& graph, Tensor tensor);
void write(Graph& graph, Tensor tensor, Value floats, Rounding rounding);

Value read_element(Graph& graph, Tensor tensor, Value column);
void write_element(Graph& graph, Tensor tensor, Value column, Value real, Rounding rounding);

// Whether `narrow` uses gfx's fp8 instructions, which do not saturate unless they are told to.
bool narrows_with_gfx_fp8(const Graph& graph, Dtype to);

// For a call into the device library: its template arguments, and its packs.
std::string dtype_source(Dtype dtype);
std::string path_source(const Graph& graph);
std::string rounding_source(const Graph& graph, Dtype to, Rounding rounding);
std::string pack_source(int bits, size_t argument);
Value library_call(Graph& graph, std::string type, const std::string& call,
                   std::vector<Value> arguments);

}  // namespace wavecast::codegen
