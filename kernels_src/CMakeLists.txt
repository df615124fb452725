file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h)
add_custom_command(
  OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} -DOUTPUT=embedded.cpp
          -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  DEPENDS ${headers} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
  VERBATIM)
add_library(wavecast_kernels STATIC embedded.cpp)
target_link_libraries(wavecast_kernels PRIVATE wavecast_headers)
