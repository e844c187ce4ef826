#pragma once

#include <cstddef>
#include <cstdint>

/// PTX past any of these is refused, so that a small text cannot take much stack, memory or time.
namespace cujit::sim::ptx::limits {

inline constexpr std::size_t text_bytes = std::size_t{128} << 20U;
/// Of blocks, operands, initialisers and expressions.
inline constexpr unsigned nesting = 128;
/// In one instruction, vector, argument list or set of modifiers.
inline constexpr std::size_t operands = 1024;
inline constexpr std::uint64_t registers_declared = std::uint64_t{1} << 24U;
/// Of the names that all `name<n>` of one text stand for, other than registers'.
inline constexpr std::uint64_t numbered_name_bytes = std::uint64_t{1} << 18U;
inline constexpr std::uint64_t variable_bytes = std::uint64_t{1} << 40U;
inline constexpr std::uint64_t alignment = std::uint64_t{1} << 20U;
/// Of all the initialisers of one text.
inline constexpr std::uint64_t initialised_bytes = std::uint64_t{256} << 20U;
inline constexpr std::uint64_t parameter_bytes = 32764;
inline constexpr std::uint64_t frame_bytes = std::uint64_t{512} << 10U;
inline constexpr std::uint64_t shared_bytes = std::uint64_t{1} << 20U;
/// Of one function's live registers, and of an image's constants, 32 lanes wide.
inline constexpr std::uint64_t row_bytes = std::uint64_t{256} << 20U;
/// The sum over all kernels of the functions, calls and shared variables that each reaches.
inline constexpr std::uint64_t call_graph_steps = 50'000'000;
inline constexpr unsigned newest_version = 99;

}  // namespace cujit::sim::ptx::limits
