# Writes OUTPUT: one exported function for each call that cuda_runtime_api.h, in HEADERS, declares
# to return cudaError_t, and the names of the error codes.
#
# A call is implemented by the function of its name in this folder, or is forwarded to the driver
# as calls.cmake says. The rest fail by name.
cmake_minimum_required(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/calls.cmake")

file(GLOB sources "${CMAKE_CURRENT_LIST_DIR}/*.cpp")
foreach(source IN LISTS sources)
  file(READ "${source}" text)
  string(REGEX MATCHALL "\n(void|cudaError_t) cuda[A-Za-z0-9_]+\\(" definitions "${text}")
  foreach(definition IN LISTS definitions)
    string(REGEX MATCH "(void|cudaError_t) cuda([A-Za-z0-9_]+)" _ "${definition}")
    set(returns_${CMAKE_MATCH_2} ${CMAKE_MATCH_1})
  endforeach()
endforeach()
foreach(pair IN LISTS forwarded)
  string(REGEX REPLACE "=.*" "" call ${pair})
  string(REGEX REPLACE ".*=" "" driver_call_${call} ${pair})
endforeach()

file(READ "${HEADERS}/cuda_runtime_api.h" text)
string(REGEX MATCHALL "__CUDART_API_PT..\\(cuda[A-Za-z0-9_]+" marks "${text}")
foreach(mark IN LISTS marks)
  string(REGEX MATCH "(PT..)\\(cuda(.*)" _ "${mark}")
  string(TOLOWER "_${CMAKE_MATCH_1}" suffix_${CMAKE_MATCH_2})
endforeach()

set(code "")
macro(add_entry symbol per_thread)
  set(written_${symbol} TRUE)
  if(body)
    string(APPEND code "CUJIT_SIM_EXPORT(cudaError_t, cuda${symbol}, ${parameters}) {\n"
      "  static constinit Entry entry{\"cuda${call}\", \"${arguments}\", ${per_thread}};\n"
      "  const Argument logged[] = {{}${logged}};\n"
      "  CUJIT_SIM_RUN(entry, logged + 1, Needs::${needs}, ${body});\n}\n")
  else()
    string(APPEND code
      "CUJIT_SIM_EXPORT(cudaError_t, cuda${symbol}, void) { return refuse(\"cuda${call}\"); }\n")
  endif()
endmacro()

string(REGEX REPLACE " *__dv\\([^)]*\\)" "" text "${text}")
set(pattern "cudaError_t CUDARTAPI cuda([A-Za-z0-9_]+) *\\(([^)]*)\\)")
string(REGEX MATCHALL "${pattern}" declarations "${text}")
foreach(profiler IN ITEMS Start Stop)
  list(APPEND declarations "cudaError_t CUDARTAPI cudaProfiler${profiler}(void)")
endforeach()
foreach(declaration IN LISTS declarations)
  string(REGEX MATCH "${pattern}" _ "${declaration}")
  set(call ${CMAKE_MATCH_1})
  string(REGEX REPLACE " *=[^,]*" "" parameters "${CMAKE_MATCH_2}")
  if(written_${call})
    continue()
  endif()
  string(REGEX MATCHALL "[A-Za-z0-9_]+[ \n]*," names "${parameters},")
  list(TRANSFORM names REPLACE "[ \n]*," "")
  list(REMOVE_ITEM names void)
  list(JOIN names ", " arguments)
  list(TRANSFORM names PREPEND ", ")
  list(JOIN names "" logged)

  set(needs context)
  if(call IN_LIST need_nothing)
    set(needs nothing)
  elseif(call IN_LIST need_only_driver)
    set(needs driver)
  endif()
  set(body "")
  if(returns_${call})
    string(APPEND code "${returns_${call}} cuda${call}(${parameters});\n")
    set(body "runtime::cuda${call}(${arguments})")
    if(returns_${call} STREQUAL "void")
      set(body "(${body}, CUDA_SUCCESS)")
    endif()
  elseif(driver_call_${call})
    set(body "forward(cu${driver_call_${call}}${logged})")
  endif()
  add_entry(${call} false)
  if(suffix_${call})
    add_entry(${call}${suffix_${call}} true)
  endif()
endforeach()

set(body "")
foreach(call IN LISTS declared_elsewhere)
  if(NOT written_${call})
    add_entry(${call} false)
  endif()
endforeach()

file(READ "${HEADERS}/driver_types.h" text)
string(REGEX MATCHALL "\n +cuda(Success|Error[A-Za-z0-9]+) *=" errors "${text}")
list(TRANSFORM errors REPLACE "\n +([A-Za-z0-9]+) *=" "{\"\\1\", \\1},\n")
list(JOIN errors "" errors)

file(WRITE "${OUTPUT}" "#include \"sim/api/runtime/entry.hpp\"\n\n"
  "namespace cujit::sim::runtime {\n\n${code}\n"
  "std::span<const NamedValue> runtime_error_names() {\n"
  "  static constexpr NamedValue names[] = {\n${errors}};\n  return names;\n}\n\n}\n")
