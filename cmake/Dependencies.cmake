# Looks for everything that the chosen options need, and reports all that is missing in one message.

# Notes the Debian and Ubuntu package that supplies something, unless the variable `found` is true.
set(missing_packages "")
macro(require_package found package)
  if(NOT ${found})
    list(APPEND missing_packages ${package})
  endif()
endmacro()

find_package(Threads REQUIRED)
find_package(fmt QUIET)
require_package(fmt_FOUND libfmt-dev)
find_package(spdlog QUIET)
require_package(spdlog_FOUND libspdlog-dev)
find_package(nlohmann_json QUIET)
require_package(nlohmann_json_FOUND nlohmann-json3-dev)
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost CONFIG QUIET COMPONENTS context)
require_package(Boost_FOUND libboost-context-dev)
find_path(XXHASH_INCLUDE_DIR xxhash.h)
require_package(XXHASH_INCLUDE_DIR libxxhash-dev)

find_package(PkgConfig QUIET)
require_package(PKG_CONFIG_FOUND pkgconf)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(wavecast_hiredis QUIET IMPORTED_TARGET hiredis)
  pkg_check_modules(wavecast_sodium QUIET IMPORTED_TARGET libsodium)
  pkg_check_modules(wavecast_zstd QUIET IMPORTED_TARGET libzstd)
endif()
require_package(wavecast_hiredis_FOUND libhiredis-dev)
require_package(wavecast_sodium_FOUND libsodium-dev)
require_package(wavecast_zstd_FOUND libzstd-dev)

if(WAVECAST_BUILD_CLI)
  find_package(CLI11 QUIET)
  require_package(CLI11_FOUND libcli11-dev)
endif()
if(WAVECAST_BUILD_PYTHON)
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
  require_package(Python_FOUND python3-dev)
endif()
if(WAVECAST_BUILD_TESTS)
  find_package(GTest QUIET)
  require_package(GTest_FOUND libgmock-dev)
  find_package(benchmark QUIET)
  require_package(benchmark_FOUND libbenchmark-dev)
  find_library(MPFR_LIBRARY mpfr)
  require_package(MPFR_LIBRARY libmpfr-dev)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Llvm.cmake)

# CMake does not wrap a line that starts with a space, so the commands can be copied.
set(llvm_advice "")
if(WAVECAST_WITH_LLVM AND NOT WAVECAST_CLANG_LIBRARY)
  string(CONCAT llvm_advice
    "Without LLVM 19 to 22, CPU kernels cannot be compiled. On Ubuntu 22.04 it comes from LLVM's own "
    "apt repository:\n"
    "  sudo apt install libclang-19-dev libclang-cpp19-dev liblld-19-dev llvm-19-dev zlib1g-dev\n")
endif()
if(missing_packages)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "The build lacks some libraries. On Debian or Ubuntu, run:\n"
          "  sudo apt install ${missing_packages}\n${llvm_advice}")
elseif(llvm_advice AND WAVECAST_EMBED_LLVM)
  message(FATAL_ERROR "${llvm_advice}")
elseif(llvm_advice)
  message(WARNING "${llvm_advice}")
endif()

# The symbols of spdlog and hiredis carry no version, so a host program's own copy would take the
# place of a shared one. So both are linked statically, with hidden symbols.
find_library(WAVECAST_HIREDIS_ARCHIVE libhiredis.a HINTS ${wavecast_hiredis_LIBRARY_DIRS})
if(WAVECAST_HIREDIS_ARCHIVE)
  set_property(TARGET PkgConfig::wavecast_hiredis
               PROPERTY INTERFACE_LINK_LIBRARIES ${WAVECAST_HIREDIS_ARCHIVE})
endif()

# Installs the licences of the libraries that are linked in or shipped, as Debian's packages have them.
function(install_notices destination)
  foreach(name boost1.74 boost1.83 cli11 fmt hiredis sodium spdlog xxhash zstd nlohmann-json3
               ${embedded_llvm_package})
    foreach(folder /usr/share/doc/lib${name}-dev /usr/share/doc/${name}-dev)
      if(EXISTS ${folder}/copyright)
        install(FILES ${folder}/copyright DESTINATION ${destination} RENAME ${name} ${ARGN})
      endif()
    endforeach()
  endforeach()
endfunction()
