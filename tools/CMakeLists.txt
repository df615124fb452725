add_subdirectory(worker)
if(NOT WAVECAST_BUILD_CLI)
  return()
endif()
find_package(CLI11 REQUIRED)

add_library(wavecast_files STATIC
  files/checkpoint.cpp files/npy.cpp files/safetensors.cpp files/tensor_file.cpp)
target_link_libraries(wavecast_files PUBLIC wavecast_runtime nlohmann_json::nlohmann_json)

add_library(wavecast_tools STATIC
  verify/cast_launches.cpp
  verify/cast_suite.cpp verify/cast_values.cpp verify/check.cpp verify/device_cast.cpp
  verify/familiar_suite.cpp verify/fnuz_suite.cpp verify/host_call.cpp verify/math_reference.cpp
  verify/math_suite.cpp verify/memory_suite.cpp verify/reciprocal_suite.cpp verify/reference.cpp
  verify/warp_suite.cpp
  verify/rows/arranged_call.cpp verify/rows/math_reference.cpp verify/rows/problem.cpp
  verify/rows/quantization_reference.cpp verify/rows/suite.cpp verify/rows/trial.cpp)
# The references' f32 arithmetic is done as it is written.
target_compile_options(wavecast_tools PRIVATE -ffp-contract=off)
target_link_libraries(wavecast_tools PUBLIC wavecast_files)

add_executable(wavecast_cli
  cli/cache.cpp cli/cache_bundle.cpp cli/check_process.cpp
  cli/cast_report.cpp cli/info.cpp cli/main.cpp cli/output_file.cpp cli/pieces.cpp
  cli/instruction_estimate.cpp cli/plan_elementwise.cpp
  cli/plan_fnuz.cpp cli/plan_rows.cpp cli/progress.cpp cli/run.cpp cli/run_plan.cpp
  cli/show.cpp cli/user_kernel.cpp cli/verify.cpp cli/warm.cpp)
target_link_libraries(wavecast_cli PRIVATE wavecast_tools CLI11::CLI11)
set_target_properties(wavecast_cli PROPERTIES OUTPUT_NAME wavecast)

if(WAVECAST_BUILD_TESTS)
  find_package(benchmark REQUIRED)
  add_executable(wavecast-bench bench/cache_bench.cpp bench/launch_bench.cpp)
  target_link_libraries(wavecast-bench PRIVATE wavecast_runtime benchmark::benchmark_main)
endif()
