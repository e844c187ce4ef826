# The library's files and its CMake package. The tool and the simulator install themselves.

include(CMakePackageConfigHelpers)

set(cujit_package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/cujit")

install(TARGETS cujit EXPORT cujit-targets)
install(DIRECTORY include/ DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT cujit-targets NAMESPACE cujit:: DESTINATION "${cujit_package_dir}")

configure_package_config_file(cmake/cujit-config.cmake.in cujit-config.cmake
  INSTALL_DESTINATION "${cujit_package_dir}")
write_basic_package_version_file(cujit-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/cujit-config.cmake"
  "${PROJECT_BINARY_DIR}/cujit-config-version.cmake"
  cmake/cujit-cuda-headers.cmake
  DESTINATION "${cujit_package_dir}")
install(DIRECTORY cmake/functions DESTINATION "${cujit_package_dir}")
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}")
