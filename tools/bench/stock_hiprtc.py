"""Kernels in plain HIP, compiled as hipRTC's manual shows, with its built-in header.

The compiles run in a child process, since hipRTC's LLVM and Triton's would clash.
"""

import ctypes
import json
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from report import COMMAND

# The built-in header has no fp8 type.
TYPES = {"f32": "float", "f16": "__half", "bf16": "hip_bfloat16"}

NORM = """
extern "C" __global__ void norm(const hip_bfloat16* x, const hip_bfloat16* weight,
                                const hip_bfloat16* residual, char* y, float* scales,
                                hip_bfloat16* total, int width) {
  __shared__ float partial[16];
  const auto over_block = [&](float value, auto merge) {
    for (int by = warpSize / 2; by > 0; by /= 2) value = merge(value, __shfl_xor(value, by));
    __syncthreads();
    if (threadIdx.x % warpSize == 0) partial[threadIdx.x / warpSize] = value;
    __syncthreads();
    value = partial[0];
    for (int i = 1; i < blockDim.x / warpSize; ++i) value = merge(value, partial[i]);
    return value;
  };
  x += size_t(blockIdx.x) * width;
  residual += size_t(blockIdx.x) * width;
  y += size_t(blockIdx.x) * width;
  total += size_t(blockIdx.x) * width;
  const auto h = [&](int i) { return float(x[i]) + float(residual[i]); };
  float sum = 0, amax = 0;
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    sum += h(i) * h(i);
    total[i] = hip_bfloat16(h(i));
  }
  const float r = rsqrtf(over_block(sum, [](float a, float b) { return a + b; }) / width + 1e-6f);
  const auto at = [&](int i) { return float(hip_bfloat16(h(i) * r * float(weight[i]))); };
  for (int i = threadIdx.x; i < width; i += blockDim.x) amax = fmaxf(amax, fabsf(at(i)));
  amax = over_block(amax, [](float a, float b) { return fmaxf(a, b); });
  const float scale = fmaxf(amax / 240, 1 / (240 * 512.f));
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    const float clamped = __builtin_amdgcn_fmed3f(at(i) / scale, 240, -240);
    y[i] = __builtin_amdgcn_cvt_pk_fp8_f32(clamped, 0, 0, false);
  }
  if (threadIdx.x == 0) scales[blockIdx.x] = scale;
}"""


def cast(source: str, result: str, lanes: int = 1) -> str:
    """Each thread converts `lanes` elements, which it loads and stores together."""
    return f"""
using From = {TYPES[source]};
using To = {TYPES[result]};
constexpr int N = {lanes};
template <class T> struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Some {{ T of[N]; }};
extern "C" __global__ void cast(const Some<From>* x, Some<To>* y, size_t count) {{
  const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const auto in = x[i];
  Some<To> out;
#pragma unroll
  for (int lane = 0; lane < N; ++lane) out.of[lane] = To(float(in.of[lane]));
  y[i] = out;
}}"""


def _compile(library: str, text: str, *flags: bytes) -> tuple[bytes, float]:
    rtc, program, size = ctypes.CDLL(library), ctypes.c_void_p(), ctypes.c_size_t()
    start = time.perf_counter()
    rtc.hiprtcCreateProgram(ctypes.byref(program), text.encode(), b"kernel.cu", 0, None, None)
    options = (ctypes.c_char_p * (1 + len(flags)))(b"--offload-arch=gfx942", *flags)
    failed = rtc.hiprtcCompileProgram(program, len(options), options)
    product = "ProgramLog" if failed else "Code"
    getattr(rtc, f"hiprtcGet{product}Size")(program, ctypes.byref(size))
    result = ctypes.create_string_buffer(size.value)
    getattr(rtc, f"hiprtcGet{product}")(program, result)
    rtc.hiprtcDestroyProgram(ctypes.byref(program))
    if failed:
        raise RuntimeError(result.value.decode())
    return result.raw, time.perf_counter() - start


class StockHiprtc:
    """The hipRTC library that wavecast finds, loaded in a child process and warmed up."""

    def __init__(self) -> None:
        found = json.loads(subprocess.check_output([COMMAND, "info", "--json"]))["compilers"][
            "hiprtc"
        ]
        self.library: str = found["library"]
        self.name = f"hipRTC {found['version']}"
        self._process = ProcessPoolExecutor(1, get_context("spawn"))
        self.compile(cast("f32", "f32"))

    def compile(self, text: str) -> tuple[bytes, float]:
        """Returns the code object, and the seconds that the compile took."""
        return self._process.submit(_compile, self.library, text).result()

    def compile_empty_kernel(self) -> float:
        """The seconds to compile an empty kernel with no header: a floor for any compile."""
        text = 'extern "C" __attribute__((global)) void empty() {}'
        flags = b"--hiprtc-no-builtin-header", b"-nogpulib"
        return self._process.submit(_compile, self.library, text, *flags).result()[1]
