// NumPy's .npy files. NumPy has no bf16, fp8 or narrower type. ml_dtypes saves those as raw bytes,
// of type V1 or V2, and such a file is read as a tensor with no dtype.
#pragma once

#include "tools/checkpoint/tensor_file.h"

namespace wavecast::checkpoint {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

// The tensor points into `file`, unless it was big-endian or in Fortran order.
StoredTensor read_npy(std::string_view file);

std::string npy_header(const StoredTensor& tensor);

}  // namespace wavecast::checkpoint
