# cujit_embed_sources(target SOURCES file... [INCLUDE_DIRS folder...] [NAMESPACE name])
#
# Builds each source, and the headers it includes, into `target`, which links cujit::cujit.
# The header <embedded.hpp> then declares `cujit::Program embedded::saxpy_cu()` for saxpy.cu.
# NAMESPACE replaces `embedded` in both.

# A function keeps the policies in force where it is defined, whatever its caller's are.
cmake_policy(VERSION 3.22)

function(cujit_embed_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" NAMESPACE "SOURCES;INCLUDE_DIRS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_SOURCES)
    message(FATAL_ERROR "cujit_embed_sources(${ARGV}): expected a target, then SOURCES file... "
      "[INCLUDE_DIRS folder...] [NAMESPACE name]")
  endif()
  if(NOT DEFINED arg_NAMESPACE)
    set(arg_NAMESPACE embedded)
  endif()
  foreach(keyword IN ITEMS ARCHS DEFINES KERNELS VARIABLES FLAGS)
    set(arg_${keyword} "")  # Or else the caller's variables of these names would show through.
  endforeach()
  _cujit_embed(cujit_embed_sources "${target}" cujit/program.hpp "::cujit::Program")
endfunction()

# Declares a function that returns `type` for each source, and adds the build step that defines it.
# Reads the caller's parsed arguments, arg_*.
function(_cujit_embed caller target include type)
  if(NOT TARGET cujit::cli)
    message(FATAL_ERROR "${caller} needs a cujit built with CUJIT_BUILD_CLI")
  endif()
  if(NOT TARGET "${target}")
    message(FATAL_ERROR "${caller}: '${target}' is not a target")
  endif()
  if(NOT arg_NAMESPACE MATCHES "^[A-Za-z_][A-Za-z0-9_]*(::[A-Za-z_][A-Za-z0-9_]*)*$")
    message(FATAL_ERROR "${caller}: NAMESPACE '${arg_NAMESPACE}' is not a C++ name")
  endif()
  string(REPLACE "::" "/" stem "${arg_NAMESPACE}")
  string(REPLACE "::" "." step "cujit.${target}.${arg_NAMESPACE}")
  if(TARGET ${step})
    message(FATAL_ERROR "${caller}: ${target} already has the namespace ${arg_NAMESPACE}. "
      "List all its sources in one call, or give this call another NAMESPACE.")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${step}.files")

  # In a file, a line each, the values pass through neither a list nor a shell.
  set(options "header=${stem}.hpp\n")
  foreach(directory IN LISTS arg_INCLUDE_DIRS)
    if(NOT directory MATCHES "^\\$<")
      cmake_path(ABSOLUTE_PATH directory)
      string(APPEND options "include=${directory}\n")
    else()  # It may give any number of folders.
      string(APPEND options "include=$<JOIN:${directory},\ninclude=>\n")
    endif()
  endforeach()
  foreach(option IN ITEMS arch define kernel variable flag)
    string(TOUPPER "${option}s" keyword)
    foreach(value IN LISTS arg_${keyword})
      if(value MATCHES "\n")
        message(FATAL_ERROR "${caller}: a value of ${keyword} holds a line break")
      endif()
      string(APPEND options "${option}=${value}\n")
    endforeach()
  endforeach()

  set(declarations "")
  set(outputs "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source FILENAME name)
    string(MAKE_C_IDENTIFIER "${name}" name)
    set(output "${folder}/${name}.cpp")
    if(output IN_LIST outputs)
      message(FATAL_ERROR "${caller}: two sources would both be ${arg_NAMESPACE}::${name}. "
        "Rename one, or embed it in a call with another NAMESPACE.")
    endif()
    list(APPEND outputs "${output}")
    string(APPEND declarations "${type} ${name}();\n")

    set(options_file "${folder}/${name}-$<CONFIG>.txt")
    file(GENERATE OUTPUT "${options_file}"
      CONTENT "source=${source}\nfunction=${arg_NAMESPACE}::${name}\n${options}" TARGET "${target}")
    # Naming the source matters only if the build generates it: the depfile lists it too. CMake
    # would let the build tool read these characters as code.
    if(source MATCHES "[$;#\"|]")
      set(source "")
    endif()
    add_custom_command(OUTPUT "${output}"
      COMMAND cujit::cli embed "${options_file}" "${output}"
      DEPENDS ${source} "${options_file}" cujit::cli
      DEPFILE "${output}.d"
      WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
      COMMENT "Embedding ${arg_NAMESPACE}::${name}"
      VERBATIM)
  endforeach()

  # The inline namespace keeps apart the files of the same name that two libraries embed.
  string(MAKE_C_IDENTIFIER "in_${target}" owner)
  file(CONFIGURE OUTPUT "${folder}/${stem}.hpp" @ONLY CONTENT [[
// Written by @caller@.
#pragma once

#include <@include@>

namespace @arg_NAMESPACE@ {
inline namespace @owner@ {
@declarations@}
}
]])

  # Through a target of its own, the step also serves a `target` from another directory.
  add_custom_target(${step} DEPENDS ${outputs})
  add_dependencies("${target}" ${step})
  target_sources("${target}" PRIVATE ${outputs})
  set_source_files_properties(${outputs} TARGET_DIRECTORY "${target}"
    PROPERTIES GENERATED TRUE SKIP_UNITY_BUILD_INCLUSION TRUE)
  target_include_directories("${target}" PRIVATE "${folder}")
endfunction()
