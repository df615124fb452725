// Built twice, with HIP_MAJOR set to 5 and to 6, against HIP 5's header.
#include <hip/hip_runtime_api.h>

#include <cstring>

#include "tests/runtime/device/standin/standin.h"

using wavecast::standin::driver;

wavecast::standin::Driver& wavecast::standin::driver() {
  static Driver instance{.targets = {"gfx1030", "gfx90a:sramecc+:xnack-", "gfx803"},
                         .newest_code_object_version = HIP_MAJOR == 5 ? 4 : 6};
  return instance;
}

namespace {

hipError_t status(int result) { return static_cast<hipError_t>(result); }

template <class Handle>
void** out(Handle* handle) {
  return reinterpret_cast<void**>(handle);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

hipError_t hipInit(unsigned flags) {
  driver().initialised = true;
  return status(driver().require(flags == 0, "hipInit's flags are 0"));
}
hipError_t hipRuntimeGetVersion(int* version) {
  *version = HIP_MAJOR * 10'000'000 + 221'153;
  return hipSuccess;
}
const char* hipGetErrorName(hipError_t error) {
  return error == hipErrorOutOfMemory ? "hipErrorOutOfMemory" : "hipErrorOther";
}
hipError_t hipGetDeviceCount(int* count) {
  *count = static_cast<int>(driver().targets.size());
  return hipSuccess;
}
hipError_t hipDeviceGet(hipDevice_t* device, int index) {
  return status(driver().check_device(*device = index));
}
hipError_t hipDeviceGetName(char* name, int size, hipDevice_t device) {
  std::strncpy(name, "Stand-in", size);
  return status(driver().check_device(device));
}
hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  *properties = {};
  driver().targets.at(device).copy(properties->gcnArchName, sizeof(properties->gcnArchName) - 1);
  return status(driver().require(HIP_MAJOR == 5, "HIP 6 is asked through its own getter"));
}
#if HIP_MAJOR == 6
// The size and the offset of gcnArchName are those that HIP 6's header gives.
hipError_t hipGetDevicePropertiesR0600(char* properties, int device) {
  std::memset(properties, 'x', 1472);
  std::memcpy(properties + 1160, driver().targets.at(device).c_str(),
              driver().targets.at(device).size() + 1);
  return hipSuccess;
}
#endif
hipError_t hipGetDevice(int* device) {
  return status(driver().check_device(*device = driver().current));
}
hipError_t hipSetDevice(int device) {
  return status(driver().check_device(driver().current = device));
}
hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return status(driver().load(out(module), image));
}
hipError_t hipModuleUnload(hipModule_t module) { return status(driver().unload(module)); }
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  return status(driver().get_function(out(function), module, name));
}
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gx, unsigned gy, unsigned gz,
                                 unsigned bx, unsigned by, unsigned bz, unsigned shared,
                                 hipStream_t stream, void** parameters, void** extra) {
  return status(
      driver().launch(function, {gx, gy, gz}, {bx, by, bz}, shared, stream, parameters, extra));
}
hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  static_assert(hipStreamCaptureModeGlobal == 0 && hipStreamCaptureModeRelaxed == 2);
  return status(driver().exchange_capture_mode(reinterpret_cast<int*>(mode)));
}
hipError_t hipMalloc(void** pointer, size_t size) {
  return status(driver().allocate(pointer, size));
}
hipError_t hipFree(void* pointer) { return status(driver().release(pointer)); }
hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, void* from, size_t size, hipStream_t stream) {
  return status(driver().queue_copy(to, from, size, to, stream));
}
hipError_t hipMemcpyDtoHAsync(void* to, hipDeviceptr_t from, size_t size, hipStream_t stream) {
  return status(driver().queue_copy(to, from, size, from, stream));
}
hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t size,
                              hipStream_t stream) {
  return status(driver().queue_copy(to, from, size, to, stream));
}
hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned /*flags*/) {
  return status(driver().create_stream(out(stream)));
}
hipError_t hipStreamDestroy(hipStream_t /*stream*/) { return hipSuccess; }
hipError_t hipStreamSynchronize(hipStream_t stream) { return status(driver().synchronize(stream)); }
hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
  return status(driver().begin_capture(stream));
}
hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  return status(driver().end_capture(stream, out(graph)));
}
hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t /*graph*/,
                                        unsigned long long /*flags*/) {
  return status(driver().make_graph(out(executable)));
}
hipError_t hipGraphLaunch(hipGraphExec_t /*executable*/, hipStream_t /*stream*/) {
  return status(driver().replay());
}
hipError_t hipGraphDestroy(hipGraph_t /*graph*/) { return status(driver().destroy_graph()); }
hipError_t hipGraphExecDestroy(hipGraphExec_t /*executable*/) {
  return status(driver().destroy_graph());
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
