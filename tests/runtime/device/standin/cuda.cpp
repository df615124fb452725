// cuda.h's macros give these functions the versioned names that a real driver exports.
#include <cuda.h>

#include <array>
#include <bit>
#include <cstring>

#include "tests/runtime/device/standin/standin.h"

using wavecast::standin::driver;

wavecast::standin::Driver& wavecast::standin::driver() {
  static Driver instance{
      .targets = {"sm_80", "sm_90", "sm_70"}, .shared_limit = 48 << 10, .current = -1};
  return instance;
}

namespace {

// A CUdevice is a handle, not an index.
constexpr CUdevice kFirstHandle = 100;
constexpr int kSharedLimit = 99 << 10;
constexpr int kStaticShared = 512;

std::array<char, 3> contexts;

CUresult status(int result) { return static_cast<CUresult>(result); }

template <class Handle>
void** out(Handle* handle) {
  return reinterpret_cast<void**>(handle);
}

CUcontext context_of(int index) {
  return index < 0 ? nullptr : reinterpret_cast<CUcontext>(&contexts.at(index));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned flags) {
  driver().initialised = true;
  return status(driver().require(flags == 0, "cuInit's flags are 0"));
}
CUresult cuDriverGetVersion(int* version) {
  *version = driver().cuda_version;
  return CUDA_SUCCESS;
}
CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : "CUDA_ERROR_OTHER";
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int* count) {
  *count = static_cast<int>(driver().targets.size());
  return status(driver().check_device(0));
}
CUresult cuDeviceGet(CUdevice* device, int index) {
  *device = kFirstHandle + index;
  return status(driver().check_device(index));
}
CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  std::strncpy(name, "Stand-in", size);
  return status(driver().check_device(device - kFirstHandle));
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  if (attribute == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) {
    *value = kSharedLimit;
    return CUDA_SUCCESS;
  }
  const int capability = std::stoi(driver().targets.at(device - kFirstHandle).substr(3));
  const bool major = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
  *value = major ? capability / 10 : capability % 10;
  return status(driver().require(major || attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                 "the attribute is a known one"));
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction /*function*/) {
  *value = kStaticShared;
  return status(driver().require(attribute == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                 "the attribute is a known one"));
}
CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  reinterpret_cast<wavecast::standin::Function*>(function)->shared_limit = value;
  return status(driver().require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
                                     value + kStaticShared <= kSharedLimit,
                                 "a function asks for no more shared memory than there is"));
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  ++driver().retained[device - kFirstHandle];
  *context = context_of(device - kFirstHandle);
  return status(driver().unsafe_call("creating a context"));
}
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return status(driver().require(driver().retained[device - kFirstHandle]-- > 0,
                                 "a context is retained first"));
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = context_of(driver().current);
  return CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext context) {
  driver().current = context == nullptr
                         ? -1
                         : static_cast<int>(reinterpret_cast<char*>(context) - contexts.data());
  return CUDA_SUCCESS;
}
CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return status(driver().load(out(module), image));
}
CUresult cuModuleUnload(CUmodule module) { return status(driver().unload(module)); }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return status(driver().get_function(out(function), module, name));
}
CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream stream,
                        void** parameters, void** extra) {
  return status(
      driver().launch(function, {gx, gy, gz}, {bx, by, bz}, shared, stream, parameters, extra));
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  static_assert(CU_STREAM_CAPTURE_MODE_GLOBAL == 0 && CU_STREAM_CAPTURE_MODE_RELAXED == 2);
  return status(driver().exchange_capture_mode(reinterpret_cast<int*>(mode)));
}
CUresult cuMemAlloc(CUdeviceptr* pointer, size_t size) {
  return status(driver().allocate(out(pointer), size));
}
CUresult cuMemFree(CUdeviceptr pointer) {
  return status(driver().release(std::bit_cast<void*>(pointer)));
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream stream) {
  return status(
      driver().queue_copy(std::bit_cast<void*>(to), from, size, std::bit_cast<void*>(to), stream));
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream stream) {
  return status(driver().queue_copy(to, std::bit_cast<void*>(from), size,
                                    std::bit_cast<void*>(from), stream));
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
  return cuMemcpyHtoDAsync(to, std::bit_cast<void*>(from), size, stream);
}
CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return status(driver().create_stream(out(stream)));
}
CUresult cuStreamDestroy(CUstream /*stream*/) { return CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream stream) { return status(driver().synchronize(stream)); }
CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  return status(driver().begin_capture(stream));
}
CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  return status(driver().end_capture(stream, out(graph)));
}
CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph /*graph*/,
                                     unsigned long long /*flags*/) {
  return status(driver().make_graph(out(executable)));
}
CUresult cuGraphLaunch(CUgraphExec /*executable*/, CUstream /*stream*/) {
  return status(driver().replay());
}
CUresult cuGraphDestroy(CUgraph /*graph*/) { return status(driver().destroy_graph()); }
CUresult cuGraphExecDestroy(CUgraphExec /*executable*/) { return status(driver().destroy_graph()); }
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
