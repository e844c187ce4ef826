# Writes OUTPUT: one exported function for each call that cuda_runtime_api.h, in HEADERS, declares
# to return cudaError_t, and the names of the error codes.
#
# A call is implemented by the function of its name in this folder, or is forwarded to the driver
# as calls.cmake says. The rest fail by name.
cmake_minimum_required(VERSION 3.22)
include("${CMAKE_CURRENT_LIST_DIR}/../entries.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/calls.cmake")

find_bodies("${CMAKE_CURRENT_LIST_DIR}" "cuda[A-Za-z0-9_]+")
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
  name_arguments("${parameters}")

  set(needs context)
  if(call IN_LIST need_nothing)
    set(needs nothing)
  elseif(call IN_LIST need_only_driver)
    set(needs driver)
  endif()
  set(body "")
  if(returns_cuda${call})
    string(APPEND code "${returns_cuda${call}} cuda${call}(${parameters});\n")
    set(body "runtime::cuda${call}(${arguments})")
    if(returns_cuda${call} STREQUAL "void")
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

add_name_table(runtime_error_names "${HEADERS}/driver_types.h" "cuda(Success|Error[A-Za-z0-9]+)")
write_entries(runtime)
