file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(wavecast_base STATIC ${sources})
target_include_directories(wavecast_base SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(wavecast_base
  PUBLIC wavecast_headers
  PRIVATE Boost::headers spdlog::spdlog_header_only)

# Everything depends on this library, so every build checks the layers first.
add_custom_target(wavecast_layers
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayers.cmake
  COMMENT "Checking the direction of includes" VERBATIM)
add_dependencies(wavecast_base wavecast_layers)
