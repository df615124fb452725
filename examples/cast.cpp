// Packs six floats into three bytes of fp4 with a prepared kernel, and reads them back.
#include <array>
#include <cstdint>
#include <iostream>

#include "wavecast/wavecast.hpp"

int main() try {
  const wavecast::Context context;
  const wavecast::Kernel to_fp4 = context.prepare("cast from=f32 to=e2m1");

  std::array<float, 6> x = {0.25F, 1.25F, 2.5F, 5.0F, -0.6F, 100.0F};
  std::array<uint8_t, 3> bytes{};
  const wavecast::Tensor floats(x.data(), WAVECAST_F32, {2, 3});
  const wavecast::Tensor packed(bytes.data(), WAVECAST_E2M1, {2, 3});
  to_fp4.launch({floats}, {packed});
  context.cast(packed, floats);

  for (const float& value : x) std::cout << value << (&value == &x.back() ? '\n' : ' ');
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
