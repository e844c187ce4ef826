# cujit_precompile(target SOURCES file... ARCHS arch... [KERNELS name...] [VARIABLES name...]
#                  [INCLUDE_DIRS folder...] [DEFINES N=V...] [FLAGS flag...] [NAMESPACE name])
#
# Compiles each source for each architecture at build time, and builds the results into `target`,
# which links cujit::cujit and needs no NVRTC to run them. The header <precompiled.hpp> then
# declares `const cujit::Precompiled& precompiled::saxpy_cu()` for saxpy.cu.
# NAMESPACE replaces `precompiled` in both.

# A function keeps the policies in force where it is defined, whatever its caller's are.
cmake_policy(VERSION 3.22)

function(cujit_precompile target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" NAMESPACE
    "SOURCES;ARCHS;KERNELS;VARIABLES;INCLUDE_DIRS;DEFINES;FLAGS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_SOURCES OR NOT arg_ARCHS)
    message(FATAL_ERROR "cujit_precompile(${ARGV}): expected a target, then SOURCES file... "
      "ARCHS arch... [KERNELS name...] [VARIABLES name...] [INCLUDE_DIRS folder...] "
      "[DEFINES N=V...] [FLAGS flag...] [NAMESPACE name]")
  endif()
  if(NOT DEFINED arg_NAMESPACE)
    set(arg_NAMESPACE precompiled)
  endif()
  _cujit_embed(cujit_precompile "${target}" cujit/precompiled.hpp "const ::cujit::Precompiled&")
endfunction()
