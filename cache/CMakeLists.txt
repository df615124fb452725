add_library(wavecast_cache STATIC digest.cpp disk_cache.cpp entry.cpp fields.cpp file.cpp)
target_include_directories(wavecast_cache SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(wavecast_cache PUBLIC wavecast_headers)
