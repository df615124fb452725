// Stages that convert between formats. Common conversions have a fast path: a small function that
// compiles quickly. The others call the device library's templates. The bits are the same.
#pragma once

#include "runtime/codegen/graph.h"
#include "wavecast/round.h"

namespace wavecast::codegen {

struct Rounding {
  Round mode = Round::nearest_even;
  bool saturates = false;

  // The cast op's default for a float format: nearest even, saturating at 8 bits or fewer.
  static Rounding default_for(Dtype to);
};

// What the caller guarantees about the values to narrow, so that a clamp or a NaN test can go.
struct ValueFacts {
  bool is_in_range = false;  // finite or NaN, and gfx's fp8 instructions need no clamp first
  bool has_no_nan = false;   // or the results of NaN lanes are discarded
};

// One pack in two forms: its codes in `format`, and their values as floats.
struct Numbers {
  Dtype format;
  Value codes;
  Value floats;
  bool are_computed = false;  // rounded from a result, not loaded, so no NaN is signalling
};

Value widen(Graph& graph, Value codes, Dtype from);
Value narrow(Graph& graph, Value floats, Dtype to, Rounding rounding, ValueFacts known = {});
Value convert(Graph& graph, Value codes, Dtype from, Dtype to, Rounding rounding);
// Rounds to `format` with the cast op's defaults, and widens the result again.
Numbers round_to(Graph& graph, Value floats, Dtype format);

// Load and store a pack of codes. If the tensor holds one sub-byte element in each byte, these also
// pack or unpack the codes.
Value load_codes(Graph& graph, Tensor tensor, std::string_view condition = {});
void store_codes(Graph& graph, Tensor tensor, Value codes);

Numbers read_numbers(Graph& graph, Tensor tensor);
Value read(Graph& graph, Tensor tensor);
// Deinterleaves a row that is twice as wide into its even and its odd elements.
std::pair<Value, Value> read_pairs(Graph& graph, Tensor tensor);
void write(Graph& graph, Tensor tensor, Value floats, Rounding rounding);

Value read_element(Graph& graph, Tensor tensor, Value column);
void write_element(Graph& graph, Tensor tensor, Value column, Value real, Rounding rounding);

// Whether `narrow` uses gfx's fp8 instructions, which saturate only if a mode bit is set.
bool is_gfx_fp8(const Graph& graph, Dtype dtype);

// The source of a device library call's template arguments, and of its Pack arguments.
std::string dtype_source(Dtype dtype);
std::string path_source(const Graph& graph);
std::string rounding_source(const Graph& graph, Dtype to, Rounding rounding);
std::string pack_source(int bits, size_t argument);
// A stage of type `type` from `call`, which returns one of the device library's Packs.
Value library_call(Graph& graph, std::string type, const std::string& call,
                   std::vector<Value> arguments);

}  // namespace wavecast::codegen
