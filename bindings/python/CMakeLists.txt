execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG QUIET)

# dlpack.h has the C exchange API from version 1.2. DLPack's makers publish it in apache-tvm-ffi.
execute_process(COMMAND ${Python_EXECUTABLE} -m tvm_ffi.config --dlpack-includedir
                OUTPUT_VARIABLE dlpack_hint OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h HINTS ${dlpack_hint} NO_CMAKE_SYSTEM_PATH)
if(NOT nanobind_FOUND OR nanobind_VERSION VERSION_LESS 3.1 OR NOT DLPACK_INCLUDE_DIR)
  message(FATAL_ERROR "The Python module needs nanobind 3.1 and dlpack.h. Run:\n"
          "  ${Python_EXECUTABLE} -m pip install 'nanobind>=3.1' nanobind-backend apache-tvm-ffi\n")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# The module uses only Python 3.10's stable ABI. The package nanobind-backend has the rest of nanobind.
# Its name becomes a macro, which with a hyphen would look like a subtraction to the linter.
nanobind_add_module(wavecast_python NOMINSIZE NB_SUPPRESS_WARNINGS BACKEND_MODULE nanobind_backend
                    BACKEND_PYPI nanobind_backend ${sources})
target_include_directories(wavecast_python SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})

target_compile_options(wavecast_python PRIVATE -fno-plt)
target_link_libraries(wavecast_python PRIVATE wavecast::wavecast ${CMAKE_DL_LIBS})
set_target_properties(wavecast_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
  INSTALL_RPATH $ORIGIN/lib UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

# The package is laid out as an install prefix (bin, lib, libexec), so that the library and the CLI
# find their workers inside it.
set(in_package COMPONENT python EXCLUDE_FROM_ALL)
install(DIRECTORY wavecast DESTINATION . ${in_package} PATTERN __pycache__ EXCLUDE)
install(TARGETS wavecast_python DESTINATION wavecast ${in_package})
install(TARGETS wavecast_cli DESTINATION wavecast/bin ${in_package})
install(TARGETS ${WAVECAST_WORKERS} DESTINATION wavecast/libexec/wavecast ${in_package})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/manifests DESTINATION wavecast ${in_package})
if(TARGET wavecast_onnxruntime)
  install(TARGETS wavecast_onnxruntime DESTINATION wavecast/lib ${in_package})
endif()
install_notices(wavecast/licenses ${in_package})
# A wheel cannot hold symbolic links, so the library is installed under its SONAME.
install(PROGRAMS $<TARGET_FILE:wavecast> DESTINATION wavecast/lib
        RENAME libwavecast.so.${PROJECT_VERSION_MAJOR} ${in_package})
