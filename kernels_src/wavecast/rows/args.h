// What the host and the row kernels agree on. A row is a run of elements along one axis.
#ifndef WAVECAST_ROWS_ARGS_H
#define WAVECAST_ROWS_ARGS_H

#include "wavecast/index.h"
#include "wavecast/launch.h"
#include "wavecast/random.h"

namespace wavecast::rowwise {

// A team works on one tile of a row at a time. The order of sums is built on this number, so it is
// frozen: see docs/numerics.md.
constexpr u32 kTile = 16384;
constexpr u32 kGpuLanes = 8;
constexpr u32 kCpuLanes = 32;
// How many adjacent columns the CPU reduces at once. A GPU's team takes one pack.
constexpr u32 kCpuColumns = 512;
constexpr u32 kLargestTeam = 512;
// The threads of a group share a warp of any size.
constexpr int kLargestGroup = 32 * kGpuLanes;

// The largest power of two that divides `size`, up to `limit`, which is one too.
constexpr int power_in(int size, int limit) { return size % limit == 0 ? limit : size & -size; }

// Axes that can be merged count as one.
constexpr int kMaxRowAxes = 4;

// The tensors of all the ops. kY is a residual, or the half of a gated activation that is no gate.
enum Slot : u8 { kX, kY, kWeight, kBias, kScale, kZeroPoint, kOut, kYOut, kUnquantized, kSlots };

// The variants. Only `general` takes rows of several tiles that have totals.
enum class Form : u8 {
  aligned,  // rows of whole, aligned packs
  general,  // anything; it reads a row once for each total
  ragged,   // rows of any length and unit stride
  columns,  // a reduction down adjacent columns
};

// The two fast forms count items, and the strides of rows, in 31 bits.
template <Form F>
constexpr bool kIsFast = F == Form::aligned || F == Form::ragged;
constexpr u64 kFastLimit = 0x7FFFFFFF;
template <Form F>
using Index = If<kIsFast<F>, u32, u64>;
template <Form F>
using Stride = If<kIsFast<F>, i32, i64>;

enum class Scheme : u8 { tensor, token, group, block, mx, nvfp4, axis };
enum class ScaleRound : u8 { floor, ceil, even, rceil };
enum class ScaleLayout : u8 { row_major, column_major, aiter, nvidia };

// Where a quantiser's scales come from.
enum class Scales : u8 {
  given,
  in_pass,   // from the values that a team holds
  measured,  // from several teams' values, in the launches below
};
enum Measuring : u8 { kClear, kMeasure, kApply };

// The tiled layouts pad the matrix of scales to multiples of these.
struct Padding {
  u32 rows;
  u32 columns;
};
constexpr Padding padding_of(ScaleLayout layout) {
  return layout == ScaleLayout::aiter    ? Padding{256, 8}
         : layout == ScaleLayout::nvidia ? Padding{128, 4}
                                         : Padding{1, 1};
}

// Strides count elements. Flags are whole words, since a GPU's scalar unit cannot compare bytes.
struct TensorArg {
  u8* data;
  i32 skip;          // elements from `data` to the first, if that starts inside a byte
  u32 shares_bytes;  // whether one row of a packed output ends in the byte where the next starts
  i64 stride;
  i64 row_strides[kMaxRowAxes];  // the outermost axis, then the inner ones from the innermost
};

// What a tile hands on: two codes of f32, or of integers.
struct Totals {
  u32 first;
  u32 second;
};

// An item is a part of a row, and a team takes it.
struct Args {
  TensorArg tensors[kSlots];
  u64 rows;
  u64 width;
  float real_width;
  u32 team_shift;  // a team has 2^team_shift threads
  Divisor parts;   // of a row
  u64 part_width;

  int inner_axes;
  int blocked_axis;  // along which `block` rows share a scale, or -1
  Divisor sizes[kMaxRowAxes - 1];
  Divisor block;
  u32 scales_per_element;
  u64 scale_columns;  // padding included

  const u8* counts;  // of valid rows
  i64 count_stride;
  Divisor rows_per_count;

  ScalarArg eps;
  ScalarArg upper_bound;
  ScalarArg tensor_scale;
  ScalarArg zero_point;
  u32* measured_scale;  // the tensor's, as the bits of an f32
  Counter seed;
  Counter offset;

  // An op may take several launches. With `partials`, launch i works out the op's total number i,
  // one tile to a team, and leaves it there for the launches that follow.
  u32 phase;
  Totals* partials;

  // In the `columns` form each row stands for `depth` rows, which are reduced.
  u64 depth;
  i64 depth_stride;
};

}  // namespace wavecast::rowwise

#endif
