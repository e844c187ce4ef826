#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sim/ir/interface.hpp"

namespace cujit::sim {

/// Why a launch stopped. The comments give the hardware's sticky error.
enum class FaultKind : std::uint8_t {
  illegal_address,        ///< CUDA_ERROR_ILLEGAL_ADDRESS
  misaligned_address,     ///< CUDA_ERROR_MISALIGNED_ADDRESS
  invalid_address_space,  ///< CUDA_ERROR_INVALID_ADDRESS_SPACE: an atomic on local memory.
  stack_overflow,         ///< CUDA_ERROR_ILLEGAL_ADDRESS
  invalid_pc,             ///< CUDA_ERROR_INVALID_PC: a call through a bad pointer.
  illegal_instruction,    ///< CUDA_ERROR_ILLEGAL_INSTRUCTION
  assertion,              ///< CUDA_ERROR_ASSERT
  trap,                   ///< CUDA_ERROR_LAUNCH_FAILED
  deadlock,               ///< None: hardware hangs.
  unsupported,            ///< None: hardware runs it.
  out_of_memory,          ///< None: the host could not hold the threads' state.
  cancelled,              ///< None: `Launch::cancel` was set.
};

/// How many threads stand at each place, in the order in which the places were found.
class Census {
 public:
  /// `place` starts with a verb in the plural: "wait in barrier 0 at k.cu:3".
  void add(const std::string& place, std::uint64_t threads);
  /// A line for each of the first places, each after a newline.
  [[nodiscard]] std::string to_string() const;

 private:
  std::vector<std::pair<std::string, std::uint64_t>> places_;
};

struct Fault {
  FaultKind kind = FaultKind::trap;
  std::string message;  ///< "4-byte global store to 0x10 is outside every allocation"
  std::string kernel;   ///< As named in the PTX.
  Dim3 block{0, 0, 0};
  Dim3 thread{0, 0, 0};
  CodeLocation location;

  /// All of the above for a user to read, with the kernel demangled and no final newline.
  [[nodiscard]] std::string to_string() const;
};

}  // namespace cujit::sim
