# cujit_target_ptx(target [LIBRARIES library...] [ARCH number])
#
# Lets a target that nvcc compiles run on the simulator. It links the shared CUDA runtime, and
# compiles each CUDA source of the target and of LIBRARIES once more, to PTX for compute_ARCH.
# ARCH defaults to the lowest of the target's CUDA_ARCHITECTURES, or else the compiler's default.
#
# The target's property CUJIT_PTX_FILES lists the files, as generator expressions, and a later
# cujit_add_gpu_test passes each as --ptx. Call this once the targets have all their sources.

# A function keeps the policies in force where it is defined, whatever its caller's are.
cmake_policy(VERSION 3.22)

function(cujit_target_ptx target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" ARCH LIBRARIES)
  if(DEFINED arg_UNPARSED_ARGUMENTS OR DEFINED arg_KEYWORDS_MISSING_VALUES
     OR (DEFINED arg_ARCH AND NOT arg_ARCH MATCHES "^[0-9]+[af]?$"))
    message(FATAL_ERROR
      "cujit_target_ptx(${ARGV}): expected target [LIBRARIES library...] [ARCH number, such as 80]")
  endif()
  set(files "")
  foreach(part IN ITEMS ${target} ${arg_LIBRARIES})
    get_property(done TARGET ${part} PROPERTY _CUJIT_OWN_PTX SET)
    if(NOT done)
      _cujit_compile_to_ptx(${part} "${arg_ARCH}")
    endif()
    get_property(own TARGET ${part} PROPERTY _CUJIT_OWN_PTX)
    list(APPEND files ${own})
  endforeach()
  if(NOT files)
    message(FATAL_ERROR "cujit_target_ptx: ${target} has no CUDA source. "
      "If its kernels are in libraries, name them after LIBRARIES.")
  endif()
  add_dependencies(${target} ${files})
  list(TRANSFORM files REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
  set_property(TARGET ${target} PROPERTY CUJIT_PTX_FILES ${files})
endfunction()

# One object library a source, so that each expands to one file name.
function(_cujit_compile_to_ptx target arch)
  if(NOT arch)
    get_property(archs TARGET ${target} PROPERTY CUDA_ARCHITECTURES)
    list(FILTER archs INCLUDE REGEX "^[0-9]")
    list(TRANSFORM archs REPLACE "-.*" "")
    list(SORT archs COMPARE NATURAL)
    list(POP_FRONT archs arch)
  endif()
  if(arch)
    string(APPEND arch -virtual)
  else()
    set(arch OFF)
  endif()

  get_property(folder TARGET ${target} PROPERTY SOURCE_DIR)
  get_property(sources TARGET ${target} PROPERTY SOURCES)
  set(made "")
  foreach(source IN LISTS sources)
    if(source MATCHES "\\$<")
      continue()
    endif()
    get_filename_component(source "${source}" ABSOLUTE BASE_DIR "${folder}")
    get_source_file_property(language "${source}" TARGET_DIRECTORY ${target} LANGUAGE)
    if(NOT language STREQUAL "CUDA" AND NOT source MATCHES "\\.cu$")
      continue()
    endif()
    list(LENGTH made index)
    set(ptx ${target}_ptx_${index})
    list(APPEND made ${ptx})
    add_library(${ptx} OBJECT "${source}")
    set_source_files_properties("${source}" PROPERTIES LANGUAGE CUDA)
    set_target_properties(${ptx} PROPERTIES CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES ${arch})
    foreach(property IN ITEMS INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
      set_property(TARGET ${ptx} PROPERTY ${property} "$<TARGET_PROPERTY:${target},${property}>")
    endforeach()
    foreach(property IN ITEMS CUDA_STANDARD CUDA_EXTENSIONS CUDA_SEPARABLE_COMPILATION
                              COMPILE_FEATURES LINK_LIBRARIES)
      get_property(value TARGET ${target} PROPERTY ${property})
      if(NOT "${value}" STREQUAL "")
        set_property(TARGET ${ptx} PROPERTY ${property} "${value}")
      endif()
    endforeach()
    # Findings and faults then name source lines.
    target_compile_options(${ptx} PRIVATE -lineinfo)
  endforeach()
  set_target_properties(${target} PROPERTIES CUDA_RUNTIME_LIBRARY Shared _CUJIT_OWN_PTX "${made}")
endfunction()
