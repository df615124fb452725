// threadIdx, blockIdx, blockDim and gridDim. NVRTC's own are used. HIP 5's are replaced, since
// their members are not plain integers.
#ifndef WAVECAST_FAMILIAR_INDICES_H
#define WAVECAST_FAMILIAR_INDICES_H
#ifndef __CUDACC_RTC__

#include "wavecast/threads.h"

// NOLINTBEGIN(readability-static-accessed-through-instance)
namespace wavecast::familiar {

// x, y and z are properties that call Read. That lets threadIdx and the others be variables and not
// macros, so a user's local variable can shadow them.
template <Dim3 (*Read)()>
struct BuiltIn {
  // clang-format off
  static WAVECAST_FN u32 get_x() { return Read().x; }
  static WAVECAST_FN u32 get_y() { return Read().y; }
  static WAVECAST_FN u32 get_z() { return Read().z; }
  __declspec(property(get = get_x)) u32 x;
  __declspec(property(get = get_y)) u32 y;
  __declspec(property(get = get_z)) u32 z;
  WAVECAST_FN operator uint3() const { return {x, y, z}; }
  WAVECAST_FN operator dim3() const { return {x, y, z}; }
  // clang-format on
};

}  // namespace wavecast::familiar

constexpr wavecast::familiar::BuiltIn<wavecast::thread_index> threadIdx{};
constexpr wavecast::familiar::BuiltIn<wavecast::block_index> blockIdx{};
constexpr wavecast::familiar::BuiltIn<wavecast::block_size> blockDim{};
constexpr wavecast::familiar::BuiltIn<wavecast::grid_size> gridDim{};
// NOLINTEND(readability-static-accessed-through-instance)

#endif
#endif
