# Writes OUTPUT: one exported function for each call in HEADER (nvml.h), and the results' names.
#
# A call is implemented by the function of its name in nvml.cpp, or else by the one that has its
# name without a version suffix. The rest are not supported.
cmake_minimum_required(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/../entries.cmake")

find_bodies("${CMAKE_CURRENT_LIST_DIR}" "nvml[A-Za-z0-9_]+")

file(READ "${HEADER}" text)
set(pattern "nvmlReturn_t +DECLDIR +(nvml[A-Za-z0-9_]+) *\\(([^)]*)\\)")
string(REGEX MATCHALL "${pattern}" declarations "${text}")
set(code "")
foreach(declaration IN LISTS declarations)
  string(REGEX MATCH "${pattern}" _ "${declaration}")
  set(call ${CMAKE_MATCH_1})
  set(parameters "${CMAKE_MATCH_2}")
  if(written_${call})
    continue()
  endif()
  set(written_${call} TRUE)
  set(body ${call})
  if(NOT returns_${body})
    string(REGEX REPLACE "_v[0-9]+$" "" body ${call})
  endif()
  if(NOT returns_${body})
    string(APPEND code "CUJIT_SIM_EXPORT(${call}, void) { return refuse(\"${call}\"); }\n")
    continue()
  endif()
  name_arguments("${parameters}")
  string(APPEND code "void ${body}(${parameters});\nCUJIT_SIM_EXPORT(${call}, ${parameters}) {\n"
    "  const machine::Argument logged[] = {{}${logged}};\n"
    "  return run({\"${call}\", \"${arguments}\", false}, logged + 1,\n"
    "             [&] { nvml::${body}(${arguments}); });\n}\n")
endforeach()

add_name_table(result_names "${HEADER}" "NVML_(SUCCESS|ERROR_[A-Z_]+)")
write_entries(nvml)
