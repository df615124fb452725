# Fails if a file under ROOT includes one from a higher layer. The build runs it with cmake -P.
cmake_minimum_required(VERSION 3.22)

# From the lowest up. A file's layer is its deepest folder that is listed here.
set(layers
  base cache jit
  runtime/tensor runtime/codegen runtime/device runtime/spec runtime/manifest runtime
  runtime/elementwise runtime/rows runtime/ops runtime/warm runtime/api
  tools/worker tools/checkpoint tools/verify tools)
# These may include only the public headers and their own.
set(clients bindings examples include kernels_src)
# Nothing that is checked may include a test.
list(APPEND layers tests)
# `convert`, `run` and `verify` launch through the public API, so their files may not include what lies
# behind it. The exception is the one file that gives them graph capture and precompiling.
set(api_users "^tools/(verify/|cli/(convert/|run/|verify|check_process))")
set(api_exception tools/verify/behind_api.cpp)
set(behind_api "^runtime/(context|kernel|function|devices|api/|warm/warm\\.h|device/(device|.*_device|gpu_driver))")

# Sets `result` to the path's layer, or to nothing.
function(find_layer path result)
  while(path AND NOT path IN_LIST layers AND NOT path IN_LIST clients)
    cmake_path(GET path PARENT_PATH path)
  endwhile()
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

set(include_line "^[ \t]*#[ \t]*include[ \t]*[\"<]([^\">]+)[\">]")
foreach(folder base cache jit runtime tools ${clients})
  file(GLOB_RECURSE files RELATIVE ${ROOT} ${ROOT}/${folder}/*.h ${ROOT}/${folder}/*.hpp
       ${ROOT}/${folder}/*.c ${ROOT}/${folder}/*.cpp ${ROOT}/${folder}/*.cu)
  foreach(file IN LISTS files)
    find_layer(${file} own)
    list(FIND layers ${own} own_height)
    cmake_path(GET file PARENT_PATH parent)
    file(STRINGS ${ROOT}/${file} lines REGEX "${include_line}")
    list(TRANSFORM lines REPLACE "${include_line}.*" "\\1")
    foreach(header IN LISTS lines)
      if(EXISTS ${ROOT}/${parent}/${header})
        cmake_path(SET header NORMALIZE ${parent}/${header})
      endif()
      find_layer(${header} other)
      list(FIND layers "${other}" other_height)
      if(other AND NOT other STREQUAL own
         AND (other_height GREATER own_height OR other IN_LIST clients))
        message(SEND_ERROR "${file} includes ${header}, but ${own} may not depend on ${other}")
      elseif(file MATCHES "${api_users}" AND header MATCHES "${behind_api}"
             AND NOT file STREQUAL api_exception)
        message(SEND_ERROR "${file} includes ${header}, but must launch through the public API")
      endif()
    endforeach()
  endforeach()
endforeach()
