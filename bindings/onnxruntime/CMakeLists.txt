add_custom_target(wavecast_bindings)

# The provider needs only ONNX Runtime's headers: at run time it is handed version 23 of the C API.
macro(find_onnxruntime_headers prefix)
  find_path(WAVECAST_ONNXRUNTIME_HEADERS onnxruntime_ep_c_api.h HINTS ${prefix}/include
            PATH_SUFFIXES onnxruntime onnxruntime/core/session
            DOC "The headers of ONNX Runtime 1.23 or later, or OFF to leave the provider out")
endmacro()
find_onnxruntime_headers(${PROJECT_SOURCE_DIR}/build/onnxruntime)

set(advice "Set WAVECAST_ONNXRUNTIME_HEADERS to the folder of onnxruntime_ep_c_api.h, or to OFF")
# pip hides warnings, so a build by pip fetches the headers, and fails if it cannot.
if(SKBUILD AND PROJECT_IS_TOP_LEVEL AND WAVECAST_ONNXRUNTIME_HEADERS MATCHES "-NOTFOUND$")
  execute_process(COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/fetch_headers.py
                          ${CMAKE_CURRENT_BINARY_DIR}/fetched
                  ERROR_VARIABLE problem ERROR_STRIP_TRAILING_WHITESPACE)
  find_onnxruntime_headers(${CMAKE_CURRENT_BINARY_DIR}/fetched)
  if(NOT WAVECAST_ONNXRUNTIME_HEADERS)
    string(REGEX MATCH "[^\n]+$" problem "${problem}")
    message(FATAL_ERROR "Cannot fetch ONNX Runtime's headers from conda-forge (${problem}). ${advice}, "
            "as in:\n  pip install -C cmake.define.WAVECAST_ONNXRUNTIME_HEADERS=OFF ...\n")
  endif()
elseif(WAVECAST_ONNXRUNTIME_HEADERS MATCHES "-NOTFOUND$" AND PROJECT_IS_TOP_LEVEL)
  message(WARNING "The execution provider is left out: it needs ONNX Runtime 1.23 or later. ${advice}.")
endif()
if(NOT WAVECAST_ONNXRUNTIME_HEADERS)
  return()
endif()

add_library(wavecast_onnxruntime MODULE
  compute_context.cpp context_node.cpp device.cpp factory.cpp gpu_services.cpp lower_elementwise.cpp
  lower_quantize.cpp lower_rope.cpp lower_rows.cpp lowering.cpp memory_pool.cpp model_graph.cpp
  operators.cpp options.cpp partition.cpp preload.cpp profit.cpp provider.cpp region.cpp run.cpp
  subgraph.cpp terms.cpp)
add_dependencies(wavecast_bindings wavecast_onnxruntime)
target_include_directories(wavecast_onnxruntime SYSTEM PRIVATE ${WAVECAST_ONNXRUNTIME_HEADERS})
target_link_libraries(wavecast_onnxruntime
  PRIVATE wavecast::wavecast fmt::fmt nlohmann_json::nlohmann_json)
# Sessions may outlive the library's registration, so the library is never unloaded.
target_link_options(wavecast_onnxruntime PRIVATE LINKER:-z,nodelete LINKER:--no-undefined
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(wavecast_onnxruntime PROPERTIES INSTALL_RPATH $ORIGIN)

if(WAVECAST_BUILD_TESTS)
  add_library(standin_neighbour MODULE
    ${PROJECT_SOURCE_DIR}/tests/bindings/onnxruntime/neighbour_provider.cpp)
  target_include_directories(standin_neighbour PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(standin_neighbour SYSTEM PRIVATE ${WAVECAST_ONNXRUNTIME_HEADERS})
  target_link_libraries(standin_neighbour PRIVATE wavecast::wavecast)
  set_target_properties(standin_neighbour PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/standins)

  # Puts the example in compile_commands.json for clang-tidy. A Python test builds and runs it.
  add_library(onnx_session OBJECT EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/onnx_session.cpp)
  target_include_directories(onnx_session SYSTEM PRIVATE ${WAVECAST_ONNXRUNTIME_HEADERS})
endif()
