/* Adds a residual, normalises and quantises one token to fp8, in one kernel. */
#include <stdint.h>
#include <stdio.h>

#include "wavecast/wavecast.h"

static wavecast_tensor vector(void* data, wavecast_format format, const int64_t* size) {
  const wavecast_tensor tensor = {
      .data = data, .device = {WAVECAST_DEVICE_CPU, 0}, .format = format, .ndim = 1, .shape = size};
  return tensor;
}

int main(void) {
  const int64_t width = 4;
  const int64_t one = 1;
  float x[] = {1, -1, 1, 3};
  float weight[] = {1, 1, 1, 1};
  float residual[] = {0, -1, 1, 1};
  uint8_t fp8[4] = {0};
  float scale = 0;

  const wavecast_tensor inputs[] = {vector(x, WAVECAST_F32, &width),
                                    vector(weight, WAVECAST_F32, &width),
                                    vector(residual, WAVECAST_F32, &width)};
  /* The residual is updated in place. */
  const wavecast_tensor outputs[] = {vector(fp8, WAVECAST_E4M3FN, &width),
                                     vector(&scale, WAVECAST_F32, &one), inputs[2]};
  const wavecast_launch_args args = {.struct_size = sizeof(args),
                                     .inputs = inputs,
                                     .input_count = 3,
                                     .outputs = outputs,
                                     .output_count = 3};
  wavecast_context* context = NULL;
  wavecast_kernel* kernel = NULL;
  const int failed =
      wavecast_context_create(NULL, &context) != WAVECAST_OK ||
      wavecast_prepare(context, "rmsnorm from=f32 residual=true scheme=token to=e4m3fn",
                       inputs[0].device, &kernel) != WAVECAST_OK ||
      wavecast_launch(kernel, &args) != WAVECAST_OK;
  if (failed) {
    puts(wavecast_last_error());
  } else {
    printf("scale: %g\n", scale);
    printf("residual: %g %g %g %g\n", residual[0], residual[1], residual[2], residual[3]);
    printf("fp8: %02x %02x %02x %02x\n", fp8[0], fp8[1], fp8[2], fp8[3]);
  }
  wavecast_context_destroy(context);
  return failed;
}
