// A tensor that safetensors has no type for is stored as U8. The metadata entry "wavecast:NAME"
// then gives its real format, shape and packing, so that it reads back as it was.
#pragma once

#include "tools/checkpoint/tensor_file.h"

namespace wavecast::checkpoint {

// The tensors point into `file`.
Contents read_safetensors(std::string_view file);

std::string safetensors_header(const Contents& contents);

}  // namespace wavecast::checkpoint
