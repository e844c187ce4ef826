#pragma once

// Linked PTX as typed instructions in control-flow graphs. Both engines and the checks start here.

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "sim/ir/instruction.hpp"
#include "sim/ir/interface.hpp"

namespace cujit::sim {

/// A named range of addresses in one state space.
struct Extent {
  std::string name;
  std::uint64_t begin = 0;
  std::uint64_t size = 0;
};

namespace ir {

/// A `.global`, `.const` or `.shared` variable. `Instruction::symbol` is its index.
struct Symbol {
  struct Relocation {
    std::uint64_t offset = 0;
    unsigned size = 0;
    unsigned shift = 0;
    std::uint32_t symbol = 0;
    std::uint64_t addend = 0;
  };

  std::string name;
  Space space = Space::generic;
  std::uint64_t size = 0;
  std::uint64_t alignment = 1;
  bool is_dynamic = false;   ///< `.extern .shared`
  std::size_t variable = 0;  ///< Unless it is shared, its place in `Program::variables`.
  std::vector<std::byte> initial;
  std::vector<Relocation> relocations;
};

/// Part of a stack frame: a parameter, a result or an argument.
struct FrameField {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

/// The detail of a call: where the caller keeps what it passes and gets back.
struct CallSite {
  std::vector<FrameField> arguments;
  std::vector<FrameField> results;
};

/// Where the indices of a `brx.idx` lead.
struct Cases {
  std::vector<std::uint32_t> arms;  ///< By index. Those with one label have one arm.
  std::uint32_t arm_count = 0;
};

struct Register {
  std::string name;  ///< Empty for one that lasts for a single PTX instruction.
  Width width = Width::narrow;
  /// Instructions that do not name it may use it, so it needs a place of its own, always up to
  /// date.
  bool is_pinned = false;
};

inline constexpr std::uint32_t no_block = UINT32_MAX;

/// Only its last instruction may jump or stop.
struct Block {
  std::vector<Instruction> code;
  std::uint32_t taken = no_block;
  std::uint32_t next = no_block;  ///< For the lanes that neither jump nor stop.
  std::uint32_t location = 0;     ///< Of its start, even if it has no code.
};

struct Function {
  std::string name;
  std::vector<Register> registers;
  /// Once the passes have run: all are reachable, and each one's `next` is the one after it.
  std::vector<Block> blocks;

  // A thread's frame holds the `.local` variables, then the `.param` ones.
  std::uint32_t local_bytes = 0;
  std::uint32_t frame_bytes = 0;
  std::uint32_t frame_alignment = 16;
  std::vector<Extent> locals;
  std::vector<FrameField> parameters;
  std::vector<FrameField> results;

  std::vector<std::uint32_t> callees;
  std::vector<std::uint32_t> shared_symbols;
  std::vector<std::string> unsupported;
  bool is_kernel = false;
  bool is_address_taken = false;
  bool calls_indirectly = false;
};

/// What a launch needs besides its KernelInfo.
struct KernelPlan {
  struct Placement {
    std::uint32_t symbol = 0;
    std::uint32_t address = 0;
  };

  std::uint32_t function = 0;
  std::vector<Placement> shared;
  std::uint32_t dynamic_shared_address = reserved_shared_bytes;
  /// The stack that its deepest chain of calls takes, recursion aside.
  std::uint64_t stack_bytes = 0;
};

/// What a call counts for against the stack limit. Hardware passes parameters in registers.
constexpr std::uint32_t stack_charge(const Function& function) {
  return static_cast<std::uint32_t>(align_up(function.local_bytes, 16)) + function.frame_alignment;
}

struct Program {
  /// A line of source, and the index of the one where it was inlined. Index 0 is no line.
  struct SourceNode {
    std::uint32_t file = 0;
    std::uint32_t line = 0;
    std::uint32_t inlined_at = 0;
    std::uint32_t column = 0;
    std::uint32_t function = UINT32_MAX;  ///< If it is inlined, its name in `Unit::strings`.
  };
  struct Location {
    std::uint32_t unit = 0;
    std::uint32_t ptx_line = 0;
    std::uint32_t source = 0;
    bool is_guessed = false;  ///< The compiler gave it no line, so it has the one before.
  };
  /// One PTX text.
  struct Unit {
    std::string name;
    std::map<std::uint32_t, std::string> files;
    std::string strings{};  ///< Each ends with a NUL.
  };

  /// Where `Instruction::location` points.
  [[nodiscard]] CodeLocation locate(std::uint32_t location) const;

  std::vector<Function> functions;
  std::vector<Symbol> symbols = std::vector<Symbol>(1);  ///< The first is no symbol: address 0.

  std::vector<KernelInfo> kernels;
  std::vector<KernelPlan> plans;
  std::vector<VariableInfo> variables;
  std::map<std::string, std::size_t, std::less<>> kernel_names;
  std::map<std::string, std::size_t, std::less<>> variable_names;

  std::vector<Unit> units;
  std::vector<Location> locations;
  std::vector<SourceNode> source_nodes = std::vector<SourceNode>(1);
  unsigned target = 0;
  char target_suffix = 0;
};

/// Parses, links and lowers `sources`, and runs the passes. Throws PtxError.
Program build(std::span<const PtxSource> sources);

/// For a reader.
std::string print(const Instruction& instruction, const Function& function);
std::string print(const Function& function);

}  // namespace ir
}  // namespace cujit::sim
