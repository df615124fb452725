# Defines the target wavecast_llvm, if LLVM is found with Clang and LLD. WAVECAST_CLANG_LIBRARY is then
# the file whose build identifies the compiler; a relative path starts from the workers' folder.
#
# LLVM's own CMake package insists on files that distributions split off, so the few that the worker
# needs are looked for directly.
set(WAVECAST_LLVM_ROOT "" CACHE PATH "An LLVM with Clang and LLD; default: the newest of 19 to 22")
set(WAVECAST_CLANG_LIBRARY "")
if(NOT WAVECAST_WITH_LLVM)
  return()
endif()

set(roots ${WAVECAST_LLVM_ROOT})
if(NOT roots)
  set(roots /usr/lib/llvm-22 /usr/lib/llvm-21 /usr/lib/llvm-20 /usr/lib/llvm-19)
endif()
set(llvm_root "")
foreach(root IN LISTS roots)
  if(EXISTS ${root}/include/clang/Tooling/Tooling.h
     AND EXISTS ${root}/include/llvm/Config/llvm-config.h
     AND EXISTS ${root}/lib/libclang-cpp.so
     AND EXISTS ${root}/lib/liblldELF.a)
    set(llvm_root ${root})
    break()
  endif()
endforeach()
if(NOT llvm_root)
  if(WAVECAST_LLVM_ROOT)
    message(FATAL_ERROR "${WAVECAST_LLVM_ROOT} lacks the libraries or headers of LLVM, Clang or LLD")
  endif()
  return()
endif()

message(STATUS "Clang worker: ${llvm_root}")
find_package(ZLIB QUIET)
require_package(ZLIB_FOUND zlib1g-dev)
add_library(wavecast_llvm INTERFACE)
target_include_directories(wavecast_llvm SYSTEM INTERFACE ${llvm_root}/include)
set(libraries ${llvm_root}/lib/liblldELF.a ${llvm_root}/lib/liblldCommon.a)

if(WAVECAST_EMBED_LLVM)
  # The linker takes from the archives only what the worker uses.
  file(GLOB archives ${llvm_root}/lib/libclang[A-Z]*.a ${llvm_root}/lib/libLLVM*.a
       ${llvm_root}/lib/libPolly*.a)
  # Debian's Clang is built with Polly, which is packaged apart.
  if(llvm_root MATCHES "^/usr/lib/llvm-([0-9]+)$" AND NOT EXISTS ${llvm_root}/lib/libPolly.a)
    list(APPEND missing_packages libpolly-${CMAKE_MATCH_1}-dev)
  endif()
  set(libraries -Wl,--start-group ${libraries} ${archives} -Wl,--end-group)
  target_link_options(wavecast_llvm INTERFACE LINKER:--gc-sections LINKER:--build-id)
  set(WAVECAST_CLANG_LIBRARY wavecast-clang-worker)
  cmake_path(GET llvm_root FILENAME embedded_llvm_package)
else()
  list(APPEND libraries ${llvm_root}/lib/libclang-cpp.so ${llvm_root}/lib/libLLVM.so)
  file(REAL_PATH ${llvm_root}/lib/libclang-cpp.so WAVECAST_CLANG_LIBRARY)
endif()
target_link_libraries(wavecast_llvm INTERFACE ${libraries} ZLIB::ZLIB PkgConfig::wavecast_zstd)
