// The variants of the row ops.
#pragma once

#include "runtime/spec/op.h"

namespace wavecast::runtime::rows {

// The elements in a pack.
constexpr int kGpuLanes = 8;
constexpr int kCpuLanes = 32;

inline int pack_lanes(const jit::Target& target) {
  return target.is_gpu_form() ? kGpuLanes : kCpuLanes;
}

std::span<const codegen::Variant> variants_for(const RowTraversal& rows, const jit::Target& target);
std::span<const codegen::Variant> variants_of_spec(const Spec& spec, const jit::Target& target);
// For Engine::possible_variants.
std::span<const codegen::Variant> possible_variants(const Op& op);

}  // namespace wavecast::runtime::rows
