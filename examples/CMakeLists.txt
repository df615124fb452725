# cmake -S examples -B out -DCMAKE_PREFIX_PATH=<where wavecast is installed> && cmake --build out
cmake_minimum_required(VERSION 3.22)
project(wavecast_examples LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)

if(NOT TARGET wavecast::wavecast)
  find_package(wavecast 0.1 REQUIRED)
endif()

foreach(source cast.c cast.cpp decode_step.cpp norm.c row_sum.cpp)
  string(REPLACE . - program ${source})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE wavecast::wavecast)
endforeach()
