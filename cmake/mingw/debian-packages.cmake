# Answers find_package in a cross build from Debian's headers and sources, which suit any system.
# Name this file in CMAKE_PROJECT_cujit_INCLUDE. It needs CMake 3.24.

# Links keep the rest of /usr/include out of the cross compiler's sight.
set(cujit_headers "${CMAKE_BINARY_DIR}/debian-include")
file(MAKE_DIRECTORY "${cujit_headers}")
foreach(name IN ITEMS CLI fmt nlohmann xxhash.h)
  file(CREATE_LINK /usr/include/${name} "${cujit_headers}/${name}" SYMBOLIC)
endforeach()
set(CUJIT_XXHASH_INCLUDE_DIR "${cujit_headers}" CACHE PATH "")

foreach(target IN ITEMS CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
  add_library(${target} INTERFACE IMPORTED GLOBAL)
  target_include_directories(${target} INTERFACE "${cujit_headers}")
endforeach()
target_compile_definitions(fmt::fmt INTERFACE FMT_HEADER_ONLY)

set(INSTALL_GTEST OFF CACHE BOOL "")
add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL)

foreach(package IN ITEMS cli11 fmt gtest nlohmann_json)
  set(stem "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}")
  file(TOUCH "${stem}-config.cmake")
  file(WRITE "${stem}-config-version.cmake" "set(PACKAGE_VERSION_COMPATIBLE TRUE)\n")
endforeach()
