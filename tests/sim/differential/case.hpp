#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "operands.hpp"

namespace cujit::differential {

/// How far a finite result may be from the hardware's. NaN and infinity must match exactly.
struct Tolerance {
  double ulps = 0;
  double absolute = 0;
};

/// One kernel: `(const u64* in, u64* out, u8* scratch)`. A thread reads one word an input and
/// writes one an output, and has `cell_bytes` of zeroed scratch memory.
struct Case {
  std::string name;
  std::vector<const Type*> outputs;
  std::vector<const Type*> inputs;
  std::string body;  ///< PTX, or the name of a kernel in the group's source file.
  std::string stand_in;
  unsigned threads = 0;
  std::optional<Tolerance> tolerance;
};

inline constexpr unsigned cell_bytes = 128;
inline constexpr unsigned max_block = 128;

struct CaseOptions {
  /// PTX that sets %d0… from %a0…; by default, the opcode applied to them. `$op` is the opcode and
  /// `$T` its last type. It may use %thread, %lane, the addresses %global and %shared of its
  /// cells, and the temporaries %p, %h0, %h1, %r0 to %r31 and %x0 to %x3.
  std::string body = {};
  /// For an instruction that needs sm_100: older PTX that the ISA defines it to equal.
  std::string stand_in = {};
  std::string note = {};  ///< Tells apart cases with the same opcode.
  unsigned threads = 2048;
  std::optional<Tolerance> tolerance = {};
};

/// The cases that share a results file.
struct Group {
  std::vector<Case> cases;
  std::string source_file;  ///< In kernels/, if the cases are CUDA C++.
  std::string version = "8.3";
  std::string target;  ///< Such as "90a", if the cases need that one.

  /// Adds a case for each spelling of `pattern`, whose braces expand as in a shell.
  /// `signature` is "outputs = inputs": type names, with `*n` to repeat one. T is the opcode's last
  /// type, S the one before it, and W twice as wide as T.
  void add(std::string_view pattern, std::string_view signature, const CaseOptions& options = {});
};

std::vector<std::string> expand_braces(std::string_view pattern);

/// "{%a2, %a3, %a4}" for ("%a", 2, 3).
std::string register_list(std::string_view prefix, int first, int count);

}  // namespace cujit::differential
