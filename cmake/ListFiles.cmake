# Writes a line WAVECAST_FILE(NAME) to `output` for each NAME.cpp in `folder`, so that a file there
# is registered by its name. Any further arguments are names to list first, in that order.
function(list_file_names folder output)
  file(GLOB found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${folder}/*.cpp)
  list(TRANSFORM found REPLACE "\\.cpp$" "")
  set(names ${ARGN} ${found})
  list(REMOVE_DUPLICATES names)
  list(TRANSFORM names REPLACE "(.+)" "WAVECAST_FILE(\\1)\n")
  string(CONCAT lines ${names})
  file(CONFIGURE OUTPUT ${output} CONTENT ${lines})
endfunction()
