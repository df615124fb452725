find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(wavecast_hiredis REQUIRED IMPORTED_TARGET hiredis)
pkg_check_modules(wavecast_sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(wavecast_zstd REQUIRED IMPORTED_TARGET libzstd)

# The symbols of spdlog and hiredis carry no version, so a host program's own copy would take the
# place of a shared one. So both are linked statically, with hidden symbols.
find_library(WAVECAST_HIREDIS_ARCHIVE libhiredis.a HINTS ${wavecast_hiredis_LIBRARY_DIRS})
if(WAVECAST_HIREDIS_ARCHIVE)
  set_property(TARGET PkgConfig::wavecast_hiredis
               PROPERTY INTERFACE_LINK_LIBRARIES ${WAVECAST_HIREDIS_ARCHIVE})
endif()

# LLVM is optional. Its own CMake package insists on files that distributions split off, so the few
# that the worker needs are looked for directly.
set(WAVECAST_LLVM_ROOT "" CACHE PATH "An LLVM with Clang and LLD; default: the newest of 19 to 22")
set(WAVECAST_CLANG_LIBRARY "")
if(WAVECAST_WITH_LLVM)
  set(roots ${WAVECAST_LLVM_ROOT})
  if(NOT roots)
    set(roots /usr/lib/llvm-22 /usr/lib/llvm-21 /usr/lib/llvm-20 /usr/lib/llvm-19)
  endif()
  foreach(root IN LISTS roots)
    if(EXISTS ${root}/include/clang/Tooling/Tooling.h
       AND EXISTS ${root}/include/llvm/Config/llvm-config.h
       AND EXISTS ${root}/lib/libclang-cpp.so
       AND EXISTS ${root}/lib/liblldELF.a)
      find_package(ZLIB REQUIRED)
      add_library(wavecast_llvm INTERFACE)
      target_include_directories(wavecast_llvm SYSTEM INTERFACE ${root}/include)
      target_link_libraries(wavecast_llvm INTERFACE
        ${root}/lib/liblldELF.a ${root}/lib/liblldCommon.a ${root}/lib/libclang-cpp.so
        ${root}/lib/libLLVM.so ZLIB::ZLIB PkgConfig::wavecast_zstd)
      file(REAL_PATH ${root}/lib/libclang-cpp.so WAVECAST_CLANG_LIBRARY)
      break()
    endif()
  endforeach()
  if(WAVECAST_CLANG_LIBRARY)
    message(STATUS "Clang worker: ${WAVECAST_CLANG_LIBRARY}")
  elseif(WAVECAST_LLVM_ROOT)
    message(FATAL_ERROR "${WAVECAST_LLVM_ROOT} lacks the libraries or headers of LLVM, Clang or LLD")
  else()
    message(WARNING "No LLVM 19 to 22 with Clang and LLD: CPU kernels cannot be compiled")
  endif()
endif()

# Installs the licences of the libraries that are linked in or shipped, as Debian's packages have them.
function(install_notices destination)
  foreach(name boost1.74 boost1.83 cli11 fmt hiredis sodium spdlog xxhash zstd nlohmann-json3)
    foreach(folder /usr/share/doc/lib${name}-dev /usr/share/doc/${name}-dev)
      if(EXISTS ${folder}/copyright)
        install(FILES ${folder}/copyright DESTINATION ${destination} RENAME ${name} ${ARGN})
      endif()
    endforeach()
  endforeach()
endfunction()
