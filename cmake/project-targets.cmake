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
  if(MINGW)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj>)
  endif()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # g++ 12 reports overlapping copies inside std::string's operator+ that cannot happen.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  elseif(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # Later ones take any returned reference for dangling if an argument was a temporary.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
  endif()
endfunction()

# cujit_compile_together(TARGET [LEVEL n] [APART folder...])
#
# Compiles the target's sources as one unit, since most of a compile goes to headers and templates
# that they share. So names must differ among them, also in unnamed namespaces. Each APART folder,
# with what is below it, becomes a unit of its own; call this once the target has all its sources.
# LEVEL is the -O for a target whose speed needs less than the build type's.
# -DCMAKE_UNITY_BUILD=OFF compiles file by file, which suits editing.
function(cujit_compile_together target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" LEVEL APART)
  if(DEFINED arg_LEVEL AND NOT MSVC)
    target_compile_options(${target} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O${arg_LEVEL}>)
  endif()
  # MinGW's ar takes minutes for one object with so many sections.
  if(MINGW OR (DEFINED CMAKE_UNITY_BUILD AND NOT CMAKE_UNITY_BUILD))
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  if(NOT arg_APART)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(home ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY "${home}")
    set(unit rest)
    foreach(folder IN LISTS arg_APART)
      cmake_path(ABSOLUTE_PATH folder OUTPUT_VARIABLE path)
      cmake_path(IS_PREFIX path "${source}" NORMALIZE is_inside)
      if(is_inside)
        string(MAKE_C_IDENTIFIER "${folder}" unit)
      endif()
    endforeach()
    set_source_files_properties("${source}" TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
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
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest cujit_test_main fmt::fmt)
  # Some have no RPATH, and must not need an fmt that they do not use.
  target_link_options(${name} PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--as-needed>)
  # A test of a refusal has no use for the result.
  target_compile_options(${name} PRIVATE $<IF:$<CXX_COMPILER_ID:MSVC>,/wd4834,-Wno-unused-result>)
  target_include_directories(${name} PRIVATE
    "${PROJECT_SOURCE_DIR}/src" "${PROJECT_SOURCE_DIR}/tests")
  cujit_compile_together(${name})
  if(TARGET cujit_test_headers)
    target_precompile_headers(${name} REUSE_FROM cujit_test_headers)
  endif()
endfunction()

# Says that `part` is not built, and why. Under CUJIT_REQUIRE_ALL that is an error.
function(cujit_leave_out part)
  string(CONCAT reason ${ARGN})
  if(CUJIT_REQUIRE_ALL)
    message(SEND_ERROR "CUJIT_REQUIRE_ALL is on, but ${part} cannot be built: ${reason}")
  else()
    message(NOTICE "cujit: leaving out ${part}: ${reason}")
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
