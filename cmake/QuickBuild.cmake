# Most of a file's compile time goes into the standard library's and fmt's templates, so files are
# compiled, and linted, in batches. A name in an anonymous namespace must be unique in its target.
if(WAVECAST_BATCH)
  # A sanitized build is seldom rebuilt in part, so it takes each target as one batch.
  set(batch_size 16)
  if(WAVECAST_SANITIZE)
    set(batch_size 0)
  endif()
  foreach(target wavecast_base wavecast_cache wavecast_jit wavecast_runtime wavecast_c_api
                 wavecast_checkpoint wavecast_verify wavecast_cli wavecast-bench wavecast_oracles
                 wavecast_test_support wavecast-tests wavecast-host-tests wavecast_onnxruntime)
    if(TARGET ${target})
      set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${batch_size})
      # g++ takes a file in a batch for a header.
      target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
    endif()
  endforeach()
endif()
