find_package(GTest REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)

# ./dev links these beside the workers where the machine has no ROCm or CUDA of its own.
find_file(WAVECAST_TEST_HIPRTC5 libamdhip64.so.5 PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
find_file(WAVECAST_TEST_HIPRTC6 libhiprtc.so.6 PATHS ${WAVECAST_WORKER_DIR}/rocm/lib /opt/rocm/lib)
find_path(HIP5_INCLUDE_DIR hip/hip_runtime_api.h PATHS /usr/include NO_DEFAULT_PATH)
find_path(CUDA_INCLUDE_DIR cuda.h PATHS /usr/local/cuda/include ${WAVECAST_WORKER_DIR}/cuda/include)

set(standins ${CMAKE_CURRENT_BINARY_DIR}/standins)
add_library(standin_rules OBJECT runtime/standin/standin.cpp)
target_include_directories(standin_rules PUBLIC ${PROJECT_SOURCE_DIR})
set_target_properties(standin_rules PROPERTIES CXX_VISIBILITY_PRESET default)

function(add_standin name source include_dir)
  add_library(standin_${name} MODULE runtime/standin/${source})
  target_include_directories(standin_${name} SYSTEM PRIVATE ${include_dir})
  target_compile_definitions(standin_${name} PRIVATE ${ARGN})
  target_link_libraries(standin_${name} PRIVATE standin_rules)
  set_target_properties(standin_${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${standins} CXX_VISIBILITY_PRESET default)
endfunction()
if(HIP5_INCLUDE_DIR AND WAVECAST_TEST_HIPRTC5)
  add_standin(hip5 hip.cpp ${HIP5_INCLUDE_DIR} __HIP_PLATFORM_AMD__ HIP_MAJOR=5)
  add_standin(hip6 hip.cpp ${HIP5_INCLUDE_DIR} __HIP_PLATFORM_AMD__ HIP_MAJOR=6)
endif()
if(CUDA_INCLUDE_DIR)
  add_standin(cuda cuda.cpp ${CUDA_INCLUDE_DIR})
endif()

add_library(wavecast_oracles STATIC
  support/math_oracle.cpp support/number_oracle.cpp support/oracle.cpp)
target_link_libraries(wavecast_oracles PUBLIC wavecast_headers GTest::gmock_main ${MPFR_LIBRARY})

add_library(wavecast_test_support STATIC support/processes.cpp support/support.cpp)
target_compile_options(wavecast_test_support PUBLIC -ffp-contract=off)
target_compile_definitions(wavecast_test_support PUBLIC
  WAVECAST_TEST_HIPRTC5="${WAVECAST_TEST_HIPRTC5}"
  WAVECAST_TEST_HIPRTC6="${WAVECAST_TEST_HIPRTC6}"
  WAVECAST_TEST_SOURCE="${PROJECT_SOURCE_DIR}"
  WAVECAST_TEST_STANDINS="${standins}")
target_link_libraries(wavecast_test_support PUBLIC wavecast_runtime GTest::gmock_main)

add_library(faults MODULE support/faults.cpp)
set_target_properties(faults PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} CXX_VISIBILITY_PRESET default)
target_compile_options(faults PRIVATE -U_FORTIFY_SOURCE)

# Those of the host's own code, which the sanitizers run too.
add_executable(wavecast-host-tests
  cache/disk_cache_test.cpp cache/formats_test.cpp jit/builder_test.cpp jit/worker_test.cpp
  runtime/concurrency_test.cpp runtime/embedder_test.cpp runtime/manifest_test.cpp
  runtime/recent_calls_test.cpp runtime/rows_test.cpp)
target_compile_options(wavecast-host-tests PRIVATE -O0)
target_link_libraries(wavecast-host-tests PRIVATE wavecast_test_support)

add_library(wavecast_fuzz_targets OBJECT EXCLUDE_FROM_ALL fuzz/targets.cpp)
target_link_libraries(wavecast_fuzz_targets PUBLIC wavecast_files)
if(WAVECAST_SANITIZE MATCHES "fuzzer")
  add_executable(wavecast-fuzz)
  target_link_libraries(wavecast-fuzz PRIVATE wavecast_fuzz_targets)
  target_link_options(wavecast-fuzz PRIVATE -fsanitize=fuzzer)
endif()

add_executable(wavecast-tests
  jit/code_object_test.cpp jit/target_test.cpp jit/toolchain_test.cpp
  kernels_src/convert_test.cpp kernels_src/divider_test.cpp kernels_src/known_cases_test.cpp
  kernels_src/library_test.cpp
  kernels_src/math_test.cpp kernels_src/row_cases_test.cpp kernels_src/row_order_test.cpp
  kernels_src/row_properties_test.cpp kernels_src/stochastic_test.cpp
  runtime/api_test.cpp runtime/elementwise_test.cpp runtime/function_test.cpp runtime/gpu_test.cpp
  runtime/layout_test.cpp
  tools/reference_test.cpp)
# The tests wait for compilers, and optimising them would take longer than it saves.
target_compile_options(wavecast-tests PRIVATE -Og)
target_link_libraries(wavecast-tests PRIVATE wavecast_test_support wavecast_tools wavecast_oracles)

# The host's number types, under the most careless flags.
add_executable(wavecast-number-tests kernels_src/number_test.cpp)

target_compile_options(wavecast-number-tests PRIVATE -ffast-math -Wunknown-pragmas)
target_link_libraries(wavecast-number-tests PRIVATE wavecast_oracles)

set(test_cache WAVECAST_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache)
include(GoogleTest)
gtest_discover_tests(wavecast-host-tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                     PROPERTIES ENVIRONMENT ${test_cache} LABELS host TIMEOUT 120)
gtest_discover_tests(wavecast-tests NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
                     PROPERTIES ENVIRONMENT ${test_cache})

gtest_discover_tests(wavecast-number-tests NO_PRETTY_VALUES)
