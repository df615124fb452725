# ./dev links these beside the workers where the machine has no ROCm or CUDA of its own.
find_file(WAVECAST_TEST_HIPRTC5 libamdhip64.so.5 PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
find_file(WAVECAST_TEST_HIPRTC6 libhiprtc.so.6 PATHS ${WAVECAST_WORKER_DIR}/rocm/lib /opt/rocm/lib)
find_path(HIP5_INCLUDE_DIR hip/hip_runtime_api.h PATHS /usr/include NO_DEFAULT_PATH)
find_path(CUDA_INCLUDE_DIR cuda.h PATHS /usr/local/cuda/include ${WAVECAST_WORKER_DIR}/cuda/include)

set(standins ${CMAKE_CURRENT_BINARY_DIR}/standins)
add_library(standin_rules OBJECT runtime/device/standin/standin.cpp)
target_include_directories(standin_rules PUBLIC ${PROJECT_SOURCE_DIR})
set_target_properties(standin_rules PROPERTIES CXX_VISIBILITY_PRESET default)

function(add_standin name source include_dir)
  add_library(standin_${name} MODULE runtime/device/standin/${source})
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
file(GLOB_RECURSE host_tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
     base/*_test.cpp cache/*_test.cpp jit/workers/*_test.cpp runtime/manifest/*_test.cpp
     runtime/rows/*_test.cpp)
list(APPEND host_tests jit/builder_test.cpp runtime/api/embedder_test.cpp runtime/concurrency_test.cpp)
add_executable(wavecast-host-tests ${host_tests})
target_compile_options(wavecast-host-tests PRIVATE -O0)
target_link_libraries(wavecast-host-tests PRIVATE wavecast_test_support)

add_library(wavecast_fuzz_targets OBJECT EXCLUDE_FROM_ALL fuzz/targets.cpp)
target_link_libraries(wavecast_fuzz_targets PUBLIC wavecast_checkpoint)
if(WAVECAST_SANITIZE MATCHES "fuzzer")
  add_executable(wavecast-fuzz)
  target_link_libraries(wavecast-fuzz PRIVATE wavecast_fuzz_targets)
  target_link_options(wavecast-fuzz PRIVATE -fsanitize=fuzzer)
endif()

file(GLOB_RECURSE other_tests RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *_test.cpp)
list(REMOVE_ITEM other_tests ${host_tests} kernels_src/number_test.cpp)
add_executable(wavecast-tests ${other_tests})
# The tests wait for compilers, and optimising them would take longer than it saves.
target_compile_options(wavecast-tests PRIVATE -Og)
target_link_libraries(wavecast-tests PRIVATE wavecast_test_support wavecast_verify wavecast_oracles)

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
