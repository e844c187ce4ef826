#pragma once

// Every version of a call keeps its own name.
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

#include <functional>
#include <span>

#include "sim/machine/call.hpp"
#include "sim/machine/names.hpp"

/// What the generated entry points are made of; see write-entries.cmake.
namespace cujit::sim::nvml {

/// Runs a body, which fails by throwing, and logs the call.
nvmlReturn_t run(const machine::Entry& entry, const machine::Argument* arguments,
                 const std::function<void()>& body);
/// The whole of an entry point that is not simulated.
nvmlReturn_t refuse(const char* name);

std::span<const NamedValue> result_names();

}  // namespace cujit::sim::nvml

// The assembler label keeps the symbol clear of the header's declarations.
#define CUJIT_SIM_EXPORT(symbol, ...)                                                        \
  [[gnu::visibility("default")]] nvmlReturn_t export_##symbol(__VA_ARGS__) __asm__(#symbol); \
  nvmlReturn_t export_##symbol(__VA_ARGS__)
