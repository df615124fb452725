file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(wavecast_cache STATIC ${sources})
target_link_libraries(wavecast_cache
  PUBLIC wavecast_base
  PRIVATE PkgConfig::wavecast_hiredis PkgConfig::wavecast_sodium PkgConfig::wavecast_zstd)
