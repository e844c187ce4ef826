# Settings shared by this project's own targets. Nothing here is installed.

# The folder of src/platform/ that this build uses.
if(WIN32)
  set(cujit_system windows)
else()
  set(cujit_system posix)
endif()
if(MINGW)
  enable_language(RC)
endif()

# On Windows, makes a program's arguments and narrow paths UTF-8.
function(cujit_use_utf8 target)
  set(manifest "${PROJECT_SOURCE_DIR}/cmake/utf8.manifest")
  if(MINGW)
    # 1 is a program's own manifest, and 24 is RT_MANIFEST.
    file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/utf8.rc" CONTENT "1 24 \"${manifest}\"\n")
    target_sources(${target} PRIVATE "${PROJECT_BINARY_DIR}/utf8.rc")
  elseif(WIN32)
    target_sources(${target} PRIVATE "${manifest}")
  endif()
endfunction()

# Language level, warnings and symbol visibility.
function(cujit_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    CXX_SCAN_FOR_MODULES OFF
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    POSITION_INDEPENDENT_CODE ON)
  if(MSVC)
    target_compile_options(${target} PRIVATE
      /W4 /utf-8 /Zc:preprocessor /bigobj $<$<BOOL:${CUJIT_WERROR}>:/WX>)
    target_compile_definitions(${target} PRIVATE NOMINMAX _CRT_SECURE_NO_WARNINGS)
  else()
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Wconversion $<$<BOOL:${CUJIT_WERROR}>:-Werror>)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # g++ 12 reports overlapping copies inside std::string's operator+ that cannot happen.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # Later ones take any returned reference for dangling if an argument was a temporary.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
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
