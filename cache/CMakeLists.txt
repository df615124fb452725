add_library(wavecast_cache STATIC
  atomic_file.cpp bundle.cpp digest.cpp disk_cache.cpp entry.cpp fields.cpp file.cpp file_lock.cpp
  folder.cpp fork.cpp redis.cpp redis_url.cpp remote.cpp seal.cpp size.cpp socket.cpp tiers.cpp
  trust.cpp)
target_include_directories(wavecast_cache SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(wavecast_cache
  PUBLIC wavecast_headers
  PRIVATE PkgConfig::wavecast_hiredis PkgConfig::wavecast_sodium PkgConfig::wavecast_zstd)
