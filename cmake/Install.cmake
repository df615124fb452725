# A relocatable tree: every path in it is relative.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/wavecast)
install(TARGETS wavecast EXPORT wavecast COMPONENT wavecast
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS ${WAVECAST_WORKERS} DESTINATION libexec/wavecast COMPONENT wavecast)
if(TARGET wavecast_onnxruntime)
  install(TARGETS wavecast_onnxruntime DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT wavecast)
endif()
if(WAVECAST_BUILD_CLI)
  install(TARGETS wavecast_cli COMPONENT wavecast)
endif()
install(DIRECTORY include/wavecast kernels_src/wavecast TYPE INCLUDE COMPONENT wavecast)
install(DIRECTORY manifests DESTINATION ${CMAKE_INSTALL_DATADIR}/wavecast COMPONENT wavecast)
install(DIRECTORY docs examples TYPE DOC COMPONENT wavecast)
install(FILES LICENSE README.md TYPE DOC COMPONENT wavecast)
install_notices(${CMAKE_INSTALL_DOCDIR}/licenses COMPONENT wavecast)
install_notices(licenses COMPONENT notices EXCLUDE_FROM_ALL) # for ./dev pack

install(EXPORT wavecast NAMESPACE wavecast:: FILE wavecastConfig.cmake DESTINATION ${package_dir}
        COMPONENT wavecast)
write_basic_package_version_file(wavecastConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/wavecastConfigVersion.cmake DESTINATION ${package_dir}
        COMPONENT wavecast)

file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/wavecast.pc.in wavecast.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/wavecast.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig
        COMPONENT wavecast)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} wavecast wavecast /)
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/dist)
  set(CPACK_PACKAGE_CONTACT "The wavecast project")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libs)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Casts, quantisation and math for AMD, NVIDIA and the CPU.")
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/triggers)
  file(WRITE ${CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA} "activate-noawait ldconfig\n")
  include(CPack)
endif()
