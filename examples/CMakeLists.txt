add_executable(example-c cast.c)
target_link_libraries(example-c PRIVATE wavecast::wavecast)

add_executable(example-cpp cast.cpp)
target_link_libraries(example-cpp PRIVATE wavecast::wavecast)

add_executable(example-row-sum row_sum.cpp)
target_link_libraries(example-row-sum PRIVATE wavecast::wavecast)

add_executable(example-norm norm.c)
target_link_libraries(example-norm PRIVATE wavecast::wavecast)
