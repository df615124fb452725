add_library(wavecast_jit STATIC
  builder.cpp code_object.cpp compiler.cpp elf_file.cpp entry_point.cpp flags.cpp includes.cpp
  libraries.cpp log.cpp lookup.cpp program.cpp protocol.cpp scratch.cpp target.cpp text.cpp
  toolchain.cpp user_source.cpp worker.cpp worker_pool.cpp)
set_source_files_properties(compiler.cpp PROPERTIES
  COMPILE_DEFINITIONS WAVECAST_CLANG_LIBRARY="${WAVECAST_CLANG_LIBRARY}")
target_link_libraries(wavecast_jit
  PUBLIC wavecast_cache
  PRIVATE wavecast_kernels spdlog::spdlog_header_only nlohmann_json::nlohmann_json)
