#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/ir/lower/decoder.hpp"
#include "sim/ir/lower/linker.hpp"
#include "sim/ir/lower/scopes.hpp"
#include "sim/ir/program.hpp"
#include "sim/ptx/syntax.hpp"

namespace cujit::sim::ir {

/// A memory operand: the address is `base + offset`, plus the address of `symbol`.
struct Address {
  Value base = Value::constant(0, Type::u64);
  std::int64_t offset = 0;
  std::uint32_t symbol = 0;
};

/// Lowers one function. Families reach it through `Decoder::function`.
class FunctionBuilder {
 public:
  FunctionBuilder(Linker& linker, std::uint32_t unit, std::uint32_t index);

  /// Fills in `Program::functions[index]`. Throws PtxError.
  void run();

  [[nodiscard]] Linker& linker() const { return linker_; }
  [[nodiscard]] const ptx::Module& module() const { return linker_.module(unit_); }
  [[nodiscard]] Function& function() const { return function_; }
  [[nodiscard]] Value guard() const { return guard_; }

  /// An element of a vector register, or a half of a 128-bit one; nothing for the operand as
  /// written.
  using Part = std::optional<unsigned>;
  enum class Extension : std::uint8_t { by_zero, by_type };

  Value source(const ptx::Operand& operand, Type type, Part part = {});
  /// An integer operand of any width, as 64 bits.
  Value wide_source(const ptx::Operand& operand, Extension extension);
  Value destination(const ptx::Operand& operand, Type type, Part part = {});
  /// If `operand` is a special register or an address, emits the steps that put it in `to`.
  bool materialise(const ptx::Operand& operand, Type type, Value to, Part part = {});
  /// `[...]` or `array[...]`, in an instruction that names `space`.
  Address address(const ptx::Operand& operand, Space space);
  /// The constant that `operand` adds to its name, in bytes even where it counts elements.
  [[nodiscard]] std::uint64_t byte_offset(const ptx::Operand& operand) const;
  /// The register that `name` is the whole of, or null.
  [[nodiscard]] const ptx::Variable* register_named(std::string_view name) const;
  /// A register that lasts for this PTX instruction.
  Value temporary(Type type);

  /// What the function itself declares as `name`, or null.
  [[nodiscard]] const Binding* find_local(std::string_view name) const {
    return scopes_.find(name).binding;
  }
  /// What the module declares as `name`, or null.
  [[nodiscard]] const Entity* find_global(std::string_view name) const {
    return linker_.find(unit_, name);
  }
  /// Space in the frame until the current block ends.
  FrameField reserve_field(std::uint64_t size, std::uint64_t alignment);

  Instruction& emit(const Operation& operation, const Values& results, const Values& sources);
  Value compute(const Operation& operation, Type result, const Values& sources);
  void emit_jump(std::string_view label);
  /// To the label of `table` that `index` counts to.
  void emit_indexed_jump(const ptx::BranchTargets& table, Value index);
  /// For an opcode whose role is to stop.
  Instruction& emit_stop(Opcode opcode);
  void emit_return();

  [[noreturn]] void malformed(std::string_view message,
                              PtxError::Kind kind = PtxError::Kind::invalid) const;
  [[noreturn]] void unsupported(std::string_view reason) const;

 private:
  struct Declared {
    Value value;
    Type type = Type::b32;
  };
  /// Fills the rest of a register wider than the result, once the instruction has run.
  struct Widening {
    Operation operation;
    Value to;
    Values from;
  };

  /// The tests of an index against a table. All jumps through that table share them.
  struct Dispatch {
    Value index;
    std::uint32_t block = 0;
    std::shared_ptr<const Cases> cases{};
  };

  std::uint32_t add_block();
  /// Goes on in `block`, to which the current one leads if `is_next`.
  void continue_in(std::uint32_t block, bool is_next);
  void place_locals();
  void bind_interface();
  void open_block(std::size_t first_statement);
  void declare(std::string_view name, const Binding& binding);
  void declare(const ptx::Variable& variable);
  void follow(const ptx::Loc& loc);
  void decode(const ptx::Operation& operation);
  void begin_instruction();
  void emit_unsupported(std::string_view what);
  void emit_jump_to(std::uint32_t label, Value condition);
  void emit_epilogue();
  void finish();

  std::optional<Declared> find_register(std::string_view name, Part part);
  /// Whether a value of `type` needs converting to or from the width of `found`.
  [[nodiscard]] bool needs_resizing(std::string_view name, const Declared& found, Type type) const;
  void add_offset(Value to, Value from, std::uint64_t offset, Type type);
  void emit_widenings();

  std::uint32_t use_symbol(std::uint32_t symbol);
  [[nodiscard]] std::optional<std::uint32_t> find_symbol(std::string_view name) const;
  [[nodiscard]] std::uint64_t stride_of(std::string_view array) const;
  /// `base`, plus the bytes that the register in `element`'s index counts.
  Value add_index(Value base, const ptx::Operand& element);
  /// False if `name`, which is declared, has no address.
  bool emit_address_of(std::string_view name, std::uint64_t offset, bool is_wide, Value to);
  Address address_at(std::string_view name, std::uint64_t offset, Space space);

  Linker& linker_;
  std::uint32_t unit_;
  const ptx::Function& syntax_;
  Function& function_;
  std::uint32_t block_ = 0;  // The one being filled.
  Scopes scopes_;

  std::unordered_map<const ptx::Variable*, std::uint32_t> local_offsets_;
  std::vector<std::uint64_t> frame_ends_;  // By open block: where its `.param` variables end.
  std::uint32_t register_declarations_ = 0;
  std::optional<std::uint32_t> epilogue_;  // Its label, if it has `.reg` results to store.
  std::unordered_map<const ptx::BranchTargets*, Dispatch> dispatches_;
  std::unordered_map<std::uint64_t, std::uint32_t> virtual_registers_;
  std::map<ptx::SourcePosition, std::uint32_t> source_nodes_;  // The latest at each position.

  // The instruction being decoded.
  std::uint32_t line_ = 0;
  std::map<std::uint32_t, std::uint32_t> first_jumps_;  // Their source nodes, by label.
  std::uint32_t source_node_ = 0;
  bool is_line_guessed_ = false;
  std::string_view mnemonic_;
  Value guard_ = always;
  std::vector<Widening> widenings_;
};

}  // namespace cujit::sim::ir
