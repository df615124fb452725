file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(wavecast_jit STATIC ${sources})
set_source_files_properties(compilers/compiler.cpp PROPERTIES
  COMPILE_DEFINITIONS WAVECAST_CLANG_LIBRARY="${WAVECAST_CLANG_LIBRARY}")
target_link_libraries(wavecast_jit
  PUBLIC wavecast_cache
  PRIVATE wavecast_kernels nlohmann_json::nlohmann_json)
