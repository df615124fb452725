// The variants of the row ops.
#pragma once

#include "runtime/op.h"

namespace wavecast::runtime::rows {

constexpr int kGpuLanes = 8;
constexpr int kCpuLanes = 32;

inline int pack_lanes(const jit::Target& target) {
  return target.is_gpu_form() ? kGpuLanes : kCpuLanes;
}

std::span<const codegen::Variant> variants_for(const Rows& rows, const jit::Target& target);
std::span<const codegen::Variant> variants_of(const Spec& spec, const jit::Target& target);

}  // namespace wavecast::runtime::rows
