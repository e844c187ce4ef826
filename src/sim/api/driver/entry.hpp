#pragma once

#include <cuda.h>

#include <span>

#include "sim/machine/call.hpp"

/// What the generated entry points are made of; see write-entries.cmake.
namespace cujit::sim::driver {

using machine::Argument;
using machine::Call;
using machine::Entry;

/// One version of one call.
struct Export {
  const char* call;
  int version;
  bool per_thread;
  void* address;
};

std::span<const Export> exports();

}  // namespace cujit::sim::driver

// The assembler label keeps the symbol clear of cuda.h's macros and declarations.
#define CUJIT_SIM_EXPORT(symbol, ...)                                                    \
  [[gnu::visibility("default")]] CUresult export_##symbol(__VA_ARGS__) __asm__(#symbol); \
  CUresult export_##symbol(__VA_ARGS__)

#define CUJIT_SIM_RUN_CUresult(call, body) \
  try {                                    \
    call.begin();                          \
    return call.end(body);                 \
  } catch (const std::exception& error) {  \
    return call.end(error);                \
  }

#define CUJIT_SIM_RUN_void(call, body) CUJIT_SIM_RUN_CUresult(call, (body, CUDA_SUCCESS))
