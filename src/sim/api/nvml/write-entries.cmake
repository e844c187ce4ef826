# Writes OUTPUT: one exported function for each call in HEADER (nvml.h), and the results' names.
#
# A call is implemented by the function of its name in nvml.cpp, or else by the one that has its
# name without a version suffix. The rest are not supported.
cmake_minimum_required(VERSION 3.22)

file(READ "${CMAKE_CURRENT_LIST_DIR}/nvml.cpp" text)
string(REGEX MATCHALL "\nvoid nvml[A-Za-z0-9_]+" bodies "${text}")
list(TRANSFORM bodies REPLACE "\nvoid " "")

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
  if(NOT body IN_LIST bodies)
    string(REGEX REPLACE "_v[0-9]+$" "" body ${call})
  endif()
  if(NOT body IN_LIST bodies)
    string(APPEND code "CUJIT_SIM_EXPORT(${call}, void) { return refuse(\"${call}\"); }\n")
    continue()
  endif()
  string(REGEX MATCHALL "[A-Za-z0-9_]+ *," names "${parameters},")
  list(TRANSFORM names REPLACE " *," "")
  list(REMOVE_ITEM names void)
  list(JOIN names ", " arguments)
  list(TRANSFORM names PREPEND ", ")
  list(JOIN names "" logged)
  string(APPEND code "void ${body}(${parameters});\nCUJIT_SIM_EXPORT(${call}, ${parameters}) {\n"
    "  const machine::Argument logged[] = {{}${logged}};\n"
    "  return run({\"${call}\", \"${arguments}\", false}, logged + 1,\n"
    "             [&] { nvml::${body}(${arguments}); });\n}\n")
endforeach()

string(REGEX MATCHALL "\n +NVML_(SUCCESS|ERROR_[A-Z_]+) *=" results "${text}")
list(TRANSFORM results REPLACE "\n +([A-Z_]+) *=" "{\"\\1\", \\1},\n")
list(JOIN results "" results)

file(WRITE "${OUTPUT}" "#include \"sim/api/nvml/entry.hpp\"\n\n"
  "namespace cujit::sim::nvml {\n\n${code}\n"
  "std::span<const NamedValue> result_names() {\n"
  "  static constexpr NamedValue names[] = {\n${results}};\n  return names;\n}\n\n}\n")
