# cujit_add_gpu_test(NAME name COMMAND command [argument...]
#                    [MODE auto|gpu|sim] [DEVICES n] [PROFILE name|file] [MEMORY size]
#                    [CHECK [check...]] [SUPPRESS file] [ALLOW_FAULTS]
#                    [COVERAGE file] [COUNTERS] [BUDGET rule...] [WORKING_DIRECTORY folder])
#
# Adds a CTest test that needs a GPU. `command` may be an executable target.
#   auto  runs on the GPU if there is one when the test starts, else on the simulator
#   gpu   never falls back
#   sim   always runs on the simulator
# MODE defaults to CUJIT_GPU_TEST_MODE, or else auto. DEVICES, PROFILE and MEMORY describe the
# simulated devices. The simulator runs with --strict, so no test passes with a kernel skipped.
# A kernel's fault fails the test, unless ALLOW_FAULTS leaves that to the program.
# A target that went through cujit_target_ptx gets its PTX.
# CHECK makes the test fail on a finding of those checks, or of all if it names none. Only the
# simulator checks, so use MODE sim for a test that must be checked even where there is a GPU.
# The same goes for COVERAGE, a file in lcov's format whose path starts at the current binary folder,
# for COUNTERS, and for BUDGET, whose rules fail the test if a kernel exceeds them.

# A function keeps the policies in force where it is defined, whatever its caller's are.
cmake_policy(VERSION 3.22)

function(cujit_add_gpu_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "ALLOW_FAULTS;COUNTERS"
    "NAME;MODE;DEVICES;PROFILE;MEMORY;SUPPRESS;COVERAGE;WORKING_DIRECTORY" "COMMAND;CHECK;BUDGET")
  if("CHECK" IN_LIST arg_KEYWORDS_MISSING_VALUES)
    set(arg_CHECK all)
    list(REMOVE_ITEM arg_KEYWORDS_MISSING_VALUES CHECK)
  endif()
  if(DEFINED arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES
     OR NOT DEFINED arg_NAME OR NOT DEFINED arg_COMMAND)
    message(FATAL_ERROR "cujit_add_gpu_test(${ARGV}): expected NAME name COMMAND command... "
      "[MODE auto|gpu|sim] [DEVICES n] [PROFILE name|file] [MEMORY size] "
      "[CHECK [check...]] [SUPPRESS file] [ALLOW_FAULTS] "
      "[COVERAGE file] [COUNTERS] [BUDGET rule...] [WORKING_DIRECTORY folder]")
  endif()
  if(NOT DEFINED arg_MODE)
    set(arg_MODE auto)
    if(CUJIT_GPU_TEST_MODE)
      set(arg_MODE "${CUJIT_GPU_TEST_MODE}")
    endif()
  endif()
  if(NOT arg_MODE MATCHES "^(auto|gpu|sim)$")
    message(FATAL_ERROR "cujit_add_gpu_test: MODE is '${arg_MODE}', but must be auto, gpu or sim")
  endif()
  if(DEFINED arg_DEVICES AND (NOT arg_DEVICES MATCHES "^[1-9][0-9]*$" OR arg_DEVICES GREATER 64))
    message(FATAL_ERROR
      "cujit_add_gpu_test: DEVICES is '${arg_DEVICES}', but must be a whole number from 1 to 64")
  endif()

  if(DEFINED arg_SUPPRESS)
    get_filename_component(arg_SUPPRESS "${arg_SUPPRESS}" ABSOLUTE)
  endif()
  if(DEFINED arg_COVERAGE)
    cmake_path(ABSOLUTE_PATH arg_COVERAGE BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    cmake_path(GET arg_COVERAGE PARENT_PATH folder)
    file(MAKE_DIRECTORY "${folder}")
  endif()

  set(has_simulator FALSE)
  set(checks "")
  if(TARGET cujit::cli)
    get_target_property(has_simulator cujit::cli CUJIT_HAS_SIMULATOR)
    get_target_property(checks cujit::cli CUJIT_CHECKS)
  endif()
  if(DEFINED arg_CHECK)
    string(REPLACE ";" "," arg_CHECK "${arg_CHECK}")
    list(JOIN checks "|" choices)
    if(checks AND NOT ",${arg_CHECK}" MATCHES "^(,(all|${choices}))+$")
      list(JOIN checks ", " choices)
      message(FATAL_ERROR
        "cujit_add_gpu_test: CHECK is '${arg_CHECK}', but must be a list of ${choices} or all")
    endif()
  endif()
  if(arg_MODE STREQUAL "sim" AND NOT has_simulator)
    message(FATAL_ERROR "cujit_add_gpu_test: MODE sim needs a cujit built with CUJIT_BUILD_SIM")
  endif()

  set(words "")
  if(has_simulator AND NOT arg_MODE STREQUAL "gpu")
    set(words $<TARGET_FILE:cujit::cli> sim --strict)
    if(TARGET cujit_sim)  # As a part of another project, it is built only once it is used.
      set_target_properties(cujit_sim PROPERTIES EXCLUDE_FROM_ALL FALSE)
    endif()
    if(arg_MODE STREQUAL "auto")
      list(APPEND words --if-no-gpu)
    endif()
    if(arg_ALLOW_FAULTS)
      list(APPEND words --allow-faults)
    endif()
    if(arg_COUNTERS)
      list(APPEND words --counters)
    endif()
    foreach(rule IN LISTS arg_BUDGET)
      list(APPEND words --budget "${rule}")
    endforeach()
    foreach(option IN ITEMS DEVICES PROFILE MEMORY CHECK SUPPRESS COVERAGE)
      if(DEFINED arg_${option})
        string(TOLOWER "--${option}" flag)
        list(APPEND words ${flag} "${arg_${option}}")
      endif()
    endforeach()
    list(GET arg_COMMAND 0 program)
    if(TARGET "${program}")
      get_property(ptx_files TARGET "${program}" PROPERTY CUJIT_PTX_FILES)
      foreach(file IN LISTS ptx_files)
        list(APPEND words --ptx "${file}")
      endforeach()
    endif()
    list(APPEND words --)
  endif()

  # Bracket arguments carry empty arguments and semicolons through, which a list would lose.
  set(call "add_test(NAME")
  _cujit_append_argument(call "${arg_NAME}")
  string(APPEND call " COMMAND")
  set(is_program TRUE)
  foreach(word IN LISTS words)
    _cujit_append_argument(call "${word}")
  endforeach()
  foreach(word IN LISTS arg_COMMAND)
    if(is_program)
      _cujit_resolve_program(word "${word}")
    endif()
    set(is_program FALSE)
    _cujit_append_argument(call "${word}")
  endforeach()
  if(DEFINED arg_WORKING_DIRECTORY)
    string(APPEND call " WORKING_DIRECTORY")
    _cujit_append_argument(call "${arg_WORKING_DIRECTORY}")
  endif()
  cmake_language(EVAL CODE "${call})")
  set_tests_properties("${arg_NAME}" PROPERTIES LABELS gpu)
endfunction()

# Decides when the build is generated, as add_test does, so the target may be defined later.
function(_cujit_resolve_program variable name)
  if(NOT name MATCHES "^[A-Za-z0-9_.:+-]+$")
    return()
  endif()
  # Unlike $<IF>, $<0:...> leaves its text unevaluated in every version of CMake.
  set(type "$<$<TARGET_EXISTS:${name}>:$<TARGET_PROPERTY:${name},TYPE>>")
  set(is_executable "$<STREQUAL:${type},EXECUTABLE>")
  set(${variable} "$<${is_executable}:$<TARGET_FILE:${name}>>$<$<NOT:${is_executable}>:${name}>"
    PARENT_SCOPE)
endfunction()

function(_cujit_append_argument code_variable text)
  set(fence "=")
  while(text MATCHES "]${fence}")
    string(APPEND fence "=")
  endwhile()
  set(${code_variable} "${${code_variable}} [${fence}[\n${text}]${fence}]" PARENT_SCOPE)
endfunction()
