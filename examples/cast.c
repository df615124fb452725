/* Casts four floats to e4m3fn, rounding up, and prints their codes. */
#include <stdio.h>

#include "wavecast/wavecast.h"

int main(void) {
  float x[4] = {0.1F, 1.01F, -7.3F, 1000.0F};
  uint8_t y[4] = {0};
  const int64_t shape[1] = {4};
  const wavecast_device cpu = {WAVECAST_DEVICE_CPU, 0};
  const wavecast_tensor input = {
      .data = x, .device = cpu, .format = WAVECAST_F32, .ndim = 1, .shape = shape};
  const wavecast_tensor output = {
      .data = y, .device = cpu, .format = WAVECAST_E4M3FN, .ndim = 1, .shape = shape};
  const wavecast_cast_options options = {.struct_size = sizeof options, .round = WAVECAST_ROUND_UP};

  wavecast_context* context = NULL;
  wavecast_status status = wavecast_context_create(NULL, &context);
  if (status == WAVECAST_OK) status = wavecast_cast(context, &input, &output, &options, NULL);
  wavecast_context_destroy(context);
  if (status != WAVECAST_OK) {
    puts(wavecast_last_error());
    return 1;
  }
  printf("%02x %02x %02x %02x\n", y[0], y[1], y[2], y[3]);
  return 0;
}
