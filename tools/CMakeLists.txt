add_subdirectory(worker)
if(NOT WAVECAST_BUILD_CLI)
  return()
endif()

list_file_names(verify/ops reference_files.inc)
list_file_names(cli/run/ops run_hook_files.inc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS checkpoint/*.cpp)
add_library(wavecast_checkpoint STATIC ${sources})
target_link_libraries(wavecast_checkpoint PUBLIC wavecast_runtime nlohmann_json::nlohmann_json)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS verify/*.cpp)
add_library(wavecast_verify STATIC ${sources})
target_include_directories(wavecast_verify PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
# The references' f32 arithmetic must round as it is written, with no fused multiply-add.
target_compile_options(wavecast_verify PRIVATE -ffp-contract=off)
target_link_libraries(wavecast_verify PUBLIC wavecast_checkpoint)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(wavecast_cli ${sources})
# The errors that `convert` reports must not depend on whether the CPU has a fused multiply-add.
target_compile_options(wavecast_cli PRIVATE -ffp-contract=off)
target_link_libraries(wavecast_cli PRIVATE wavecast_verify CLI11::CLI11)
set_target_properties(wavecast_cli PROPERTIES OUTPUT_NAME wavecast)

if(WAVECAST_BUILD_TESTS)
  add_executable(wavecast-bench bench/cache_bench.cpp bench/launch_bench.cpp)
  target_link_libraries(wavecast-bench PRIVATE wavecast_runtime benchmark::benchmark_main)
endif()
