cmake_minimum_required(VERSION 3.22)
# project() would not tell a user of pip how to get a compiler. pip's build sets CXX even with none.
if(SKBUILD AND NOT CMAKE_CXX_COMPILER)
  separate_arguments(named_compiler UNIX_COMMAND "$ENV{CXX}")
  find_program(WAVECAST_ANY_COMPILER NAMES ${named_compiler} c++ g++ clang++)
  if(NOT WAVECAST_ANY_COMPILER)
    message(FATAL_ERROR "The build needs a C++20 compiler. On Debian or Ubuntu, run:\n"
            "  sudo apt install g++\n")
  endif()
endif()
project(wavecast VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Exact low-precision kernels, compiled at run time")
include(GNUInstallDirs)

option(WAVECAST_WITH_LLVM "Build the Clang worker, if LLVM 19 to 22 is found" ON)
option(WAVECAST_EMBED_LLVM "Link LLVM into the Clang worker, so that it runs on machines with none" OFF)
option(WAVECAST_BUILD_CLI "Build the wavecast command" ${PROJECT_IS_TOP_LEVEL})
option(WAVECAST_BUILD_PYTHON "Build the Python module, which needs nanobind" OFF)
option(WAVECAST_INSTALL "Add the rules for cmake --install and CPack" ON)
option(WAVECAST_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WAVECAST_BATCH "Compile files in batches, which is faster from scratch" ON)
option(WAVECAST_WERROR "Treat warnings as errors" OFF)
set(WAVECAST_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
if(WAVECAST_BUILD_TESTS OR WAVECAST_BUILD_PYTHON)
  set(WAVECAST_BUILD_CLI ON)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

# The build tree has an installation's shape, since the library finds its workers by relative path.
# $<1:> keeps a generator from adding a folder for each configuration.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/lib>)
# An installation keeps finding the libraries, such as LLVM's, that lie outside the system's folders.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(WAVECAST_WORKER_DIR ${PROJECT_BINARY_DIR}/libexec/wavecast)

# Designated initialisers leave fields at zero on purpose, and g++ does not know device pragmas.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -Wno-unknown-pragmas
                    $<$<BOOL:${WAVECAST_WERROR}>:-Werror>)

if(WAVECAST_SANITIZE)
  add_compile_options(-fsanitize=${WAVECAST_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${WAVECAST_SANITIZE})
endif()

include(cmake/Dependencies.cmake)
include(cmake/ListFiles.cmake)

add_library(wavecast_headers INTERFACE)
target_include_directories(wavecast_headers INTERFACE . include kernels_src)
target_link_libraries(wavecast_headers INTERFACE fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

add_subdirectory(kernels_src)
add_subdirectory(base)
add_subdirectory(cache)
add_subdirectory(jit)
add_subdirectory(runtime)
add_subdirectory(tools)
get_property(WAVECAST_WORKERS GLOBAL PROPERTY WAVECAST_WORKERS)
add_subdirectory(bindings/onnxruntime)
if(WAVECAST_BUILD_PYTHON)
  add_subdirectory(bindings/python)
endif()

if(WAVECAST_BUILD_TESTS)
  enable_testing()
  # For the linter. The tests build them against an installation.
  add_subdirectory(examples EXCLUDE_FROM_ALL)
  add_subdirectory(tests)
endif()

include(cmake/QuickBuild.cmake)
if(WAVECAST_INSTALL)
  include(cmake/Install.cmake)
endif()
