// What a Kernel of a row op calls. The counts of tensors and the names of scalars have been
// checked.
#pragma once

#include "runtime/kernel.h"

namespace wavecast::runtime::rows {

std::unique_ptr<OpState> make_state();
Shape output_shape(const Signature& ports, const wavecast_tensor& x, size_t index);
size_t workspace_size(const Kernel& kernel, const wavecast_tensor& x);
void launch(Kernel& kernel, const wavecast_launch_args& given);

}  // namespace wavecast::runtime::rows
