#include "runtime/ops/rows/variants.h"

#include "runtime/ops/rows/plan.h"

namespace wavecast::runtime::rows {
namespace {

using codegen::Addressing;
using codegen::ThreadGroup;
using codegen::Variant;

// A sum needs a power of two of threads, so a kernel with three packs to a thread leaves fewer
// lanes idle at widths between two powers. The last variant is for `reduce` alone.
constexpr auto kGpuWithReductions = std::to_array<Variant>({
    {"aligned", "4 packs", Addressing::aligned, ThreadGroup::workgroup, 4},
    {"general", "", Addressing::general, ThreadGroup::either, 4},
    {"ragged", "", Addressing::ragged, ThreadGroup::either, 4},
    {"aligned", "3 packs", Addressing::aligned, ThreadGroup::workgroup, 3},
    {"aligned", "short rows", Addressing::aligned, ThreadGroup::within_warp, 2},
    {"columns", "", Addressing::columns, ThreadGroup::workgroup},
});

constexpr auto kGpuWithoutReductions = std::to_array<Variant>({
    {"aligned", "2 packs", Addressing::aligned, ThreadGroup::workgroup, 2},
    {"general", "", Addressing::general, ThreadGroup::either, 1},
    {"aligned", "short rows", Addressing::aligned, ThreadGroup::within_warp, 2},
});

constexpr auto kCpuVariants = std::to_array<Variant>({
    {"aligned", "", Addressing::aligned},
    {"general", "", Addressing::general},
    {"ragged", "", Addressing::ragged},
    {"columns", "", Addressing::columns},
});

}  // namespace

std::span<const Variant> variants_for(const Rows& rows, const jit::Target& target) {
  if (rows.reductions == 0) {
    return target.is_gpu_form() ? kGpuWithoutReductions
                                : std::span<const Variant>(kCpuVariants).first(2);
  }
  const std::span<const Variant> all =
      target.is_gpu_form() ? kGpuWithReductions : std::span<const Variant>(kCpuVariants);
  return rows.results == Results::one_per_row ? all : all.first(all.size() - 1);
}

std::span<const Variant> variants_of(const Spec& spec, const jit::Target& target) {
  return variants_for(rows_of(spec), target);
}

}  // namespace wavecast::runtime::rows
