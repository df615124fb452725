#include "runtime/rows/column_schedule.h"

#include <bit>

#include "runtime/rows/addressing.h"
#include "runtime/rows/variants.h"
#include "runtime/tensor/layout.h"

namespace wavecast::runtime::rows {
namespace {

constexpr uint64_t kCacheLineBits = 1024;

// How a reduction down columns is divided among work items.
struct ColumnSplit {
  uint64_t block_width;         // the columns of one item
  uint64_t depth_threads = 1;   // the threads that divide the depth of one pack of columns
  uint64_t slices_of_tile = 1;  // the items that divide one tile of the depth
  uint64_t slices = 1;          // the items that divide the whole depth
};

// `rows` independent matrices of `width` columns, each reduced along its `depth`.
struct Columns {
  uint64_t rows;
  uint64_t width;
  uint64_t depth;
  int bits;

  [[nodiscard]] uint64_t blocks(const ColumnSplit& split) const {
    return rows * divide_up(width, split.block_width);
  }
  [[nodiscard]] size_t workspace(const ColumnSplit& split) const {
    return split.slices > 1 ? rows * width * split.slices * sizeof(u32) : 0;
  }
};

ColumnSplit split_for_cpu(const Columns& columns, bool may_slice) {
  constexpr uint64_t kEnoughItems = 16;
  ColumnSplit split{.block_width = stages::kCpuColumns};
  if (may_slice && columns.blocks(split) < kEnoughItems) {
    split.slices = divide_up(columns.depth, stages::kTile);
  }
  return split;
}

ColumnSplit split_for_gpu(const Columns& columns, bool may_slice) {
  // Two workgroups for each compute unit of the largest GPUs.
  constexpr uint64_t kEnoughItems = 512;
  constexpr uint64_t kTooFewItems = 64;
  const uint64_t depth_in_eights =
      std::bit_ceil(divide_up(std::min<uint64_t>(columns.depth, stages::kTile), 8));
  const auto with_packs = [&](uint64_t packs) {
    const uint64_t depth_threads = std::min(depth_in_eights, stages::kMaxWorkgroupSize / packs);
    return ColumnSplit{.block_width = stages::kMaxWorkgroupSize / depth_threads * kGpuLanes,
                       .depth_threads = depth_threads};
  };
  uint64_t packs = std::min(kCacheLineBits / kGpuLanes / columns.bits,
                            std::bit_ceil(divide_up(columns.width, kGpuLanes)));
  ColumnSplit split = with_packs(packs);
  if (!may_slice) {
    // With no workspace, narrower blocks fill the GPU, at the cost of partial cache lines.
    while (packs > 1 && columns.blocks(split) < kTooFewItems) split = with_packs(packs /= 2);
    return split;
  }
  if (columns.blocks(split) >= kEnoughItems) return split;
  split.slices = divide_up(columns.depth, stages::kTile);
  // Slicing costs a second launch, so stop while each thread still has at least sixteen rows.
  while (split.slices_of_tile < stages::kMaxSlicesPerTile &&
         columns.blocks(split) * split.slices < kEnoughItems &&
         split.depth_threads * split.slices_of_tile * 4 <= depth_in_eights) {
    split.slices_of_tile *= 2;
    split.slices *= 2;
  }
  return split;
}

ColumnSplit choose_split(const Columns& columns, bool may_slice, const jit::Target& target) {
  return target.is_gpu_form() ? split_for_gpu(columns, may_slice)
                              : split_for_cpu(columns, may_slice);
}

}  // namespace

size_t workspace_for_columns(const RowPlan& plan, const Shapes& shapes, const jit::Target& target) {
  const uint64_t width = shapes.adjacent_columns;
  if (width < kMinColumns || plan.x_bits < 8) return 0;
  const Columns columns{shapes.rows / width, width, shapes.width, plan.x_bits};
  return columns.workspace(choose_split(columns, true, target));
}

void split_columns(const codegen::Arguments& arguments, int bits, std::span<std::byte> workspace,
                   const jit::Target& target) {
  stages::Geometry& geometry = arguments.geometry();
  const Columns columns{geometry.rows, arguments.width(), geometry.depth, bits};
  ColumnSplit split = choose_split(columns, true, target);
  if (columns.workspace(split) > workspace.size()) split = choose_split(columns, false, target);
  if (split.slices > 1) geometry.workspace = workspace.data();
  geometry.part_width = split.block_width;
  geometry.column_blocks = make_divisor(divide_up(columns.width, split.block_width));
  geometry.parts = make_divisor(geometry.column_blocks.value * std::max<uint64_t>(split.slices, 1));
  geometry.depth_shift = std::countr_zero(split.depth_threads);
  geometry.slice_shift = std::countr_zero(split.slices_of_tile);
}

void split_for_merging(const codegen::Arguments& arguments) {
  stages::Geometry& geometry = arguments.geometry();
  geometry.parts = geometry.column_blocks;
}

}  // namespace wavecast::runtime::rows
