add_library(wavecast_c_api OBJECT c_api.cpp c_api_memory.cpp)
target_compile_definitions(wavecast_c_api PRIVATE WAVECAST_VERSION="${PROJECT_VERSION}")
target_link_libraries(wavecast_c_api PRIVATE wavecast_headers)

# For the tools and tests, which reach behind the C API.
add_library(wavecast_runtime STATIC
  arguments.cpp background.cpp block_runner.cpp cache_settings.cpp context.cpp cpu_device.cpp
  cpus.cpp cuda_driver.cpp description.cpp device.cpp devices.cpp formats.cpp function.cpp gpu_device.cpp
  gpu_driver.cpp grid_runner.cpp hip_driver.cpp json_lines.cpp kernel.cpp key_values.cpp
  launch_estimate.cpp layout.cpp
  manifest.cpp op.cpp overlap.cpp parameters.cpp recorder.cpp settings.cpp spec.cpp tensor.cpp
  thread_pool.cpp warm.cpp warm_plan.cpp
  codegen/conversions.cpp codegen/cpu_emitter.cpp codegen/emitter.cpp codegen/gpu_emitter.cpp
  codegen/graph.cpp codegen/graph_memory.cpp codegen/interface.cpp codegen/program.cpp
  ops/cast.cpp ops/elementwise.cpp ops/elementwise_launch.cpp ops/expression.cpp
  ops/expression_stages.cpp ops/gated.cpp ops/map.cpp ops/math.cpp ops/norm.cpp ops/quantize.cpp
  ops/reduce.cpp ops/softmax.cpp ops/to_fnuz.cpp
  ops/rows/addressing.cpp ops/rows/amax.cpp ops/rows/call.cpp ops/rows/column_schedule.cpp
  ops/rows/declarations.cpp ops/rows/keys.cpp ops/rows/launch.cpp ops/rows/plan.cpp
  ops/rows/quantization.cpp ops/rows/quantizer.cpp ops/rows/recent_calls.cpp
  ops/rows/scale_stages.cpp ops/rows/schedule.cpp ops/rows/shapes.cpp ops/rows/stages.cpp
  ops/rows/variants.cpp
  $<TARGET_OBJECTS:wavecast_c_api>)
target_link_libraries(wavecast_runtime PUBLIC wavecast_jit PRIVATE Boost::context nlohmann_json::nlohmann_json)

add_library(wavecast SHARED $<TARGET_OBJECTS:wavecast_c_api>)
add_library(wavecast::wavecast ALIAS wavecast)
target_include_directories(wavecast PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/kernels_src>)
target_link_libraries(wavecast PRIVATE wavecast_runtime)
# A thread that looks up a host name may outlive its context, so the library is never unloaded.
target_link_options(wavecast PRIVATE LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
set_target_properties(wavecast PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
