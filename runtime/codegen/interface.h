// What a generated kernel takes: its tensors and scalars, and the bytes in which a launch passes
// them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "runtime/codegen/variant.h"
#include "wavecast/format.h"
#include "wavecast/launch.h"
#include "wavecast/random.h"
#include "wavecast/stages/geometry.h"

namespace wavecast::codegen {

// How a kernel walks a tensor.
enum class Walk : uint8_t {
  packs,   // a pack at a time, so its layout decides which variant can run
  scales,  // by any stride, and perhaps with one row for a block of rows
  single,  // one element for each row at most
};

struct Operand {
  std::string name;
  bool is_output;
  Dtype dtype;
  int bits;  // of an element in memory
  Walk walk = Walk::packs;
};

struct Interface {
  std::vector<Operand> operands;
  std::vector<std::string> scalars;
  bool is_stochastic = false;
  bool is_portable = false;
  int general_axes = 0;  // the most that count rows, in the general variants
  int block_rows = 1;    // how many rows share a row of scales
  int reductions = 0;    // over a whole row, one after the other

  // In a GPU's flat variant, whether what is left after the last whole pack gets a workgroup of its
  // own, with a thread for each element. That needs no loop, and so compiles a quarter faster.
  [[nodiscard]] bool takes_tail_singly() const {
    return std::ranges::all_of(operands, [](const Operand& each) { return each.bits >= 8; });
  }
};

// How many elements an item of a flat variant takes: a power of two.
constexpr uint64_t flat_item_width(bool is_gpu_form, int lanes) {
  return is_gpu_form ? uint64_t{kBlockSize} * lanes : stages::kTile;
}

constexpr int kDenseAxes = 2;
constexpr size_t kArgumentAlignment = 16;

// The members of the struct `Args`, in order:
//
//   u64 width;  u8* data[operands];  ScalarArg scalars[];  Counter seed, offset;
//   Geometry geometry;  Access access[operands];  {Divisor size; i64 strides[operands];} axes[];
//
// The axes count rows, from the innermost. A flat variant has just the first line. A dense one has
// two axes, and the short form of the second line: DenseGeometry, DenseAccess, ShortDivisor and
// i32.
struct ArgumentLayout {
  size_t scalars = 0;
  size_t counters = 0;
  size_t geometry = 0;
  size_t access = 0;
  size_t axes = 0;
  size_t axis_bytes = 0;

  ArgumentLayout() = default;
  explicit ArgumentLayout(const Interface& interface);

  // An upper bound on the struct's size.
  static constexpr size_t most_bytes(size_t operands, size_t scalars, size_t axes) {
    return sizeof(u64) + operands * (sizeof(u8*) + sizeof(stages::Access)) +
           scalars * sizeof(ScalarArg) + 2 * sizeof(Counter) + sizeof(stages::Geometry) +
           axes * (sizeof(Divisor) + operands * sizeof(i64));
  }
};

// The source of `Args`.
std::string arguments_source(const Interface& interface, const Variant& variant);

// The host's view of an `Args` that lies in `bytes`.
class Arguments {
 public:
  Arguments(const ArgumentLayout& layout, std::byte* bytes) : layout_(layout), bytes_(bytes) {}

  [[nodiscard]] u64& width() const { return *at<u64>(0); }
  [[nodiscard]] u8*& data(size_t operand) const { return at<u8*>(sizeof(u64))[operand]; }
  [[nodiscard]] ScalarArg& scalar(size_t index) const {
    return at<ScalarArg>(layout_.scalars)[index];
  }
  // These two exist only if the kernel is stochastic.
  [[nodiscard]] Counter& seed() const { return at<Counter>(layout_.counters)[0]; }
  [[nodiscard]] Counter& offset() const { return at<Counter>(layout_.counters)[1]; }

  [[nodiscard]] stages::Geometry& geometry() const {
    return *at<stages::Geometry>(layout_.geometry);
  }
  [[nodiscard]] stages::Access& access(size_t operand) const {
    return at<stages::Access>(layout_.access)[operand];
  }
  [[nodiscard]] Divisor& axis_size(size_t axis) const {
    return *at<Divisor>(layout_.axes + axis * layout_.axis_bytes);
  }
  [[nodiscard]] i64& stride(size_t axis, size_t operand) const {
    return at<i64>(layout_.axes + axis * layout_.axis_bytes + sizeof(Divisor))[operand];
  }

  // Repacks the geometry, access and axes in their 32-bit forms. Of those three, only
  // geometry().phase may be used afterwards.
  void shorten(size_t operands) const;

 private:
  template <class T>
  [[nodiscard]] T* at(size_t offset) const {
    return reinterpret_cast<T*>(bytes_ + offset);
  }

  const ArgumentLayout& layout_;
  std::byte* bytes_;
};

}  // namespace wavecast::codegen
