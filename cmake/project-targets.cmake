# Settings shared by this project's own targets. Nothing here is installed.

# Language level, warnings and symbol visibility.
function(cujit_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    CXX_SCAN_FOR_MODULES OFF
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    POSITION_INDEPENDENT_CODE ON)
  # In fmt 9, <fmt/core.h> is the light header that has fmt::format. Since 12 it must be asked to.
  if(fmt_VERSION VERSION_GREATER_EQUAL 12)
    target_compile_definitions(${target} PRIVATE FMT_DEPRECATED_HEAVY_CORE)
  endif()
  if(MSVC)
    target_compile_options(${target} PRIVATE /W4 /utf-8 $<$<BOOL:${CUJIT_WERROR}>:/WX>)
  else()
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wconversion $<$<BOOL:${CUJIT_WERROR}>:-Werror>)
    # g++ 12 reports overlapping copies inside std::string's operator+ that cannot happen.
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
      target_compile_options(${target} PRIVATE -Wno-restrict)
    endif()
  endif()
endfunction()

# cujit_add_program(NAME SOURCES file... [LIBRARIES target...])
function(cujit_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  cujit_configure_target(${name})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
endfunction()

# A GoogleTest program that may include from src/ and tests/. The caller registers it with CTest.
function(cujit_add_test_program name)
  cujit_add_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest GTest::gtest_main)
  target_include_directories(${name} PRIVATE
    "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tests")
  # Optimising test bodies takes far longer than running them.
  target_compile_options(${name} PRIVATE $<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-O0>)
endfunction()

# Says that `part` is not built, and why. Under CUJIT_REQUIRE_ALL that is an error.
function(cujit_leave_out part)
  string(CONCAT reason ${ARGN})
  if(CUJIT_REQUIRE_ALL)
    message(SEND_ERROR "CUJIT_REQUIRE_ALL is on, but ${part} cannot be built: ${reason}")
  else()
    message(STATUS "cujit: leaving out ${part}: ${reason}")
  endif()
endfunction()

# Adds each folder below the current one that has a CMakeLists.txt.
function(cujit_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder "${list}" DIRECTORY)
    if(CUJIT_BUILD_SIM OR NOT folder MATCHES "/sim$")
      add_subdirectory("${folder}")
    endif()
  endforeach()
endfunction()
