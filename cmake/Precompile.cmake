# Most of a file's compile time goes into these headers. The linter reads each file without them,
# so a missing #include is still found.
set(common
  <algorithm> <chrono> <filesystem> <functional> <map> <memory> <mutex> <optional> <set> <span>
  <thread> <vector> <fmt/format.h>)
foreach(target wavecast_cache wavecast_jit wavecast_runtime)
  target_precompile_headers(${target} PRIVATE ${common})
endforeach()
if(WAVECAST_BUILD_CLI)
  target_precompile_headers(wavecast_tools PRIVATE ${common})
  target_precompile_headers(wavecast_cli PRIVATE ${common} <nlohmann/json.hpp>)
endif()
if(WAVECAST_BUILD_TESTS)
  foreach(target wavecast-tests wavecast-host-tests)
    target_precompile_headers(${target} PRIVATE ${common} <gmock/gmock.h>)
  endforeach()
endif()
