#include "runtime/ops/rows/column_schedule.h"

#include <bit>

#include "runtime/layout.h"
#include "runtime/ops/rows/addressing.h"
#include "runtime/ops/rows/variants.h"

namespace wavecast::runtime::rows {
namespace {

constexpr uint64_t kCacheLineBits = 1024;

struct ColumnCut {
  uint64_t block_width;
  uint64_t sharers = 1;         // the threads that share a pack's depth
  uint64_t slices_of_tile = 1;  // the items that share a tile's
  uint64_t slices = 1;          // of the whole depth
};

struct Columns {
  uint64_t rows;
  uint64_t width;
  uint64_t depth;
  int bits;

  [[nodiscard]] uint64_t blocks(const ColumnCut& cut) const {
    return rows * divide_up(width, cut.block_width);
  }
  [[nodiscard]] size_t workspace(const ColumnCut& cut) const {
    return cut.slices > 1 ? rows * width * cut.slices * sizeof(u32) : 0;
  }
};

ColumnCut cut_for_cpu(const Columns& columns, bool may_slice) {
  constexpr uint64_t kEnoughItems = 16;
  ColumnCut cut{.block_width = stages::kCpuColumns};
  if (may_slice && columns.blocks(cut) < kEnoughItems) {
    cut.slices = divide_up(columns.depth, stages::kTile);
  }
  return cut;
}

ColumnCut cut_for_gpu(const Columns& columns, bool may_slice) {
  // Two workgroups for each compute unit of the largest GPUs.
  constexpr uint64_t kEnoughItems = 512;
  constexpr uint64_t kTooFewItems = 64;
  const uint64_t eights =
      std::bit_ceil(divide_up(std::min<uint64_t>(columns.depth, stages::kTile), 8));
  const auto with_packs = [&](uint64_t packs) {
    const uint64_t sharers = std::min(eights, stages::kLargestWorkgroup / packs);
    return ColumnCut{.block_width = stages::kLargestWorkgroup / sharers * kGpuLanes,
                     .sharers = sharers};
  };
  uint64_t packs = std::min(kCacheLineBits / kGpuLanes / columns.bits,
                            std::bit_ceil(divide_up(columns.width, kGpuLanes)));
  ColumnCut cut = with_packs(packs);
  if (!may_slice) {
    // With no workspace, narrower blocks fill the GPU, at the cost of partial cache lines.
    while (packs > 1 && columns.blocks(cut) < kTooFewItems) cut = with_packs(packs /= 2);
    return cut;
  }
  if (columns.blocks(cut) >= kEnoughItems) return cut;
  cut.slices = divide_up(columns.depth, stages::kTile);
  // A second launch has to be worth its cost, so each thread keeps sixteen rows at least.
  while (cut.slices_of_tile < stages::kMostSlicesOfTile &&
         columns.blocks(cut) * cut.slices < kEnoughItems &&
         cut.sharers * cut.slices_of_tile * 4 <= eights) {
    cut.slices_of_tile *= 2;
    cut.slices *= 2;
  }
  return cut;
}

ColumnCut cut_of(const Columns& columns, bool may_slice, const jit::Target& target) {
  return target.is_gpu_form() ? cut_for_gpu(columns, may_slice) : cut_for_cpu(columns, may_slice);
}

}  // namespace

size_t workspace_for_columns(const Plan& plan, const Shapes& shapes, const jit::Target& target) {
  const uint64_t width = shapes.adjacent_columns;
  if (width < kFewestColumns || plan.x_bits < 8) return 0;
  const Columns columns{shapes.rows / width, width, shapes.width, plan.x_bits};
  return columns.workspace(cut_of(columns, true, target));
}

void cut_columns(const codegen::Arguments& arguments, int bits, std::span<std::byte> workspace,
                 const jit::Target& target) {
  stages::Geometry& geometry = arguments.geometry();
  const Columns columns{geometry.rows, arguments.width(), geometry.depth, bits};
  ColumnCut cut = cut_of(columns, true, target);
  if (columns.workspace(cut) > workspace.size()) cut = cut_of(columns, false, target);
  if (cut.slices > 1) geometry.workspace = workspace.data();
  geometry.part_width = cut.block_width;
  geometry.column_blocks = make_divisor(divide_up(columns.width, cut.block_width));
  geometry.parts = make_divisor(geometry.column_blocks.value * std::max<uint64_t>(cut.slices, 1));
  geometry.depth_shift = std::countr_zero(cut.sharers);
  geometry.slice_shift = std::countr_zero(cut.slices_of_tile);
}

void cut_for_merging(const codegen::Arguments& arguments) {
  stages::Geometry& geometry = arguments.geometry();
  geometry.parts = geometry.column_blocks;
}

}  // namespace wavecast::runtime::rows
