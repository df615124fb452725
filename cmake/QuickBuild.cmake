# Most of a file's compile time goes into the standard library's and fmt's templates, so files are
# compiled, and linted, in batches. A name in an anonymous namespace must be unique in its target.
if(WAVECAST_BATCH)
  foreach(target wavecast_cache wavecast_jit wavecast_runtime wavecast_c_api wavecast_files wavecast_tools
                 wavecast_cli wavecast-bench wavecast_oracles wavecast_test_support wavecast-tests
                 wavecast-host-tests wavecast_onnxruntime)
    if(TARGET ${target})
      set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
      # g++ takes a file in a batch for a header.
      target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
    endif()
  endforeach()
endif()
