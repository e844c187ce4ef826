vcpkg_from_github(
  OUT_SOURCE_PATH SOURCE_PATH
  REPO cujit/cujit
  REF "v${VERSION}"
  SHA512 0
  HEAD_REF main)

vcpkg_check_features(OUT_FEATURE_OPTIONS feature_options
  FEATURES tool CUJIT_BUILD_CLI simulator CUJIT_BUILD_SIM)

# Optional libraries are off, so that the result does not depend on what else is installed.
vcpkg_cmake_configure(
  SOURCE_PATH "${SOURCE_PATH}"
  OPTIONS
    -DCUJIT_BUILD_TESTS=OFF -DCUJIT_BUILD_EXAMPLES=OFF -DCUJIT_BUILD_BENCH=OFF -DCUJIT_REQUIRE_ALL=ON
    -DCUJIT_WITH_HIREDIS=OFF -DCUJIT_WITH_OPENSSL=OFF -DCUJIT_WITH_LIBDW=OFF -DCUJIT_WITH_LLVM=OFF
  OPTIONS_RELEASE ${feature_options} -DCUJIT_INSTALL_TOOLDIR=tools/cujit/bin
  OPTIONS_DEBUG -DCUJIT_BUILD_CLI=OFF
  MAYBE_UNUSED_VARIABLES CUJIT_WITH_LIBDW CUJIT_WITH_LLVM)
vcpkg_cmake_install()
vcpkg_cmake_config_fixup(CONFIG_PATH lib/cmake/cujit)
vcpkg_copy_pdbs()
if("tool" IN_LIST FEATURES)
  vcpkg_copy_tool_dependencies("${CURRENT_PACKAGES_DIR}/tools/cujit/bin")
endif()

# The consumer finds CUDA's headers for itself: a package names no folder of the build's machine.
file(READ "${CURRENT_PACKAGES_DIR}/share/cujit/cujit-config.cmake" config)
string(REGEX REPLACE "set\\(cujit_built_with_cuda_headers [^\n]*" "" config "${config}")
file(WRITE "${CURRENT_PACKAGES_DIR}/share/cujit/cujit-config.cmake" "${config}")

file(REMOVE_RECURSE
  "${CURRENT_PACKAGES_DIR}/debug/include"
  "${CURRENT_PACKAGES_DIR}/debug/share"
  "${CURRENT_PACKAGES_DIR}/share/doc")
file(INSTALL "${CURRENT_PORT_DIR}/usage" DESTINATION "${CURRENT_PACKAGES_DIR}/share/${PORT}")
vcpkg_install_copyright(FILE_LIST "${SOURCE_PATH}/LICENSE")
