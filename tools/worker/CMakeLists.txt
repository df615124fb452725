set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${WAVECAST_WORKER_DIR}>)
add_link_options(LINKER:--as-needed)

add_library(wavecast_worker STATIC serve.cpp)
target_link_libraries(wavecast_worker PUBLIC wavecast_jit)

add_executable(wavecast-rtc-worker rtc.cpp rtc_main.cpp)
target_link_libraries(wavecast-rtc-worker PRIVATE wavecast_worker)
set(workers wavecast-rtc-worker)

if(WAVECAST_CLANG_LIBRARY)
  add_executable(wavecast-clang-worker clang_compile.cpp clang_main.cpp preambles.cpp race_hooks.cpp)
  target_sources(wavecast-clang-worker PRIVATE $<$<BOOL:${WAVECAST_EMBED_LLVM}>:arc4random.cpp>)
  target_link_libraries(wavecast-clang-worker PRIVATE wavecast_worker wavecast_llvm)
  # Optimising would only slow the build: this worker spends its time in LLVM's own libraries.
  target_compile_options(wavecast-clang-worker PRIVATE -O0)
  list(APPEND workers wavecast-clang-worker)
endif()

# A sanitized build makes no workers: it runs those of an ordinary build.
if(NOT WAVECAST_SANITIZE)
  add_dependencies(wavecast_runtime ${workers})
endif()
set_property(GLOBAL PROPERTY WAVECAST_WORKERS ${workers})
