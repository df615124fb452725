// NumPy has no narrow formats. As ml_dtypes saves them, they are raw bytes of type V1 or V2, which
// read as a tensor with no dtype.
#pragma once

#include "tools/files/tensor_file.h"

namespace wavecast::files {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

// The tensor points into `file`, or into `rearranged` if it was big-endian or in Fortran order.
StoredTensor read_npy(std::string_view file, std::string& rearranged);

std::string npy_header(const StoredTensor& tensor);

}  // namespace wavecast::files
