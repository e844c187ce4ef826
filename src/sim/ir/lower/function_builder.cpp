#include "sim/ir/lower/function_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/ir/lower/decoder.hpp"
#include "sim/ir/lower/kernel_plan.hpp"
#include "sim/ir/lower/parameters.hpp"
#include "sim/ir/lower/vocabulary.hpp"
#include "sim/ptx/limits.hpp"

namespace cujit::sim::ir {
namespace {

/// Thrown out of a family, and caught for each instruction.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

ptx::Operand operand_named(std::string_view name) {
  ptx::Operand operand;
  operand.name = name;
  return operand;
}

/// As much of the text's own words as a message quotes.
std::string_view excerpt(std::string_view text) { return text.substr(0, 200); }

void sort_unique(std::vector<std::uint32_t>& values) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace

FunctionBuilder::FunctionBuilder(Linker& linker, std::uint32_t unit, std::uint32_t index)
    : linker_{linker},
      unit_{unit},
      syntax_{linker.syntax_of(index)},
      function_{linker.program().functions[index]},
      line_{syntax_.line} {}

void FunctionBuilder::run() {
  function_.name = syntax_.name;
  function_.is_kernel = syntax_.is_kernel;
  add_block();
  place_locals();
  scopes_.open();
  begin_instruction();
  bind_interface();

  open_block(0);
  // The last statement closes the body, after the implied return.
  for (std::size_t i = 0; i + 1 < syntax_.body.size(); ++i) {
    line_ = syntax_.body[i].line;
    mnemonic_ = {};
    const auto& content = syntax_.body[i].content;
    if (const auto* operation = std::get_if<ptx::Operation>(&content)) {
      decode(*operation);
    } else if (const auto* loc = std::get_if<ptx::Loc>(&content)) {
      follow(*loc);
    } else if (const auto* label = std::get_if<ptx::Label>(&content)) {
      const std::uint32_t block = find_local(label->name)->place;
      continue_in(block, true);
      // A jump has gone round the last `.loc`, so what follows need not be of its line.
      const auto jump = first_jumps_.find(block);
      is_line_guessed_ |= jump != first_jumps_.end() && jump->second != source_node_;
    } else if (const auto* declaration = std::get_if<ptx::Declaration>(&content)) {
      declare(syntax_.variables[declaration->index]);
    } else if (std::holds_alternative<ptx::BlockBegin>(content)) {
      open_block(i + 1);
    } else if (std::holds_alternative<ptx::BlockEnd>(content)) {
      scopes_.close();
      frame_ends_.pop_back();
    }
  }
  line_ = syntax_.body.back().line;
  mnemonic_ = {};
  scopes_.close();
  begin_instruction();
  emit_epilogue();
  finish();
}

void FunctionBuilder::place_locals() {
  frame_ends_.push_back(0);
  for (const ptx::Variable& variable : syntax_.variables) {
    if (variable.space != Space::local) continue;
    line_ = variable.line;
    const FrameField field = reserve_field(variable.size, variable.alignment);
    local_offsets_[&variable] = field.offset;
    function_.locals.push_back({std::string{variable.name}, field.offset, field.size});
  }
  function_.local_bytes = function_.frame_bytes;
  // A gap, so that the memory check can tell an overrun from the use of a parameter.
  if (!function_.locals.empty()) reserve_field(16, 1);
  line_ = syntax_.line;
}

FrameField FunctionBuilder::reserve_field(std::uint64_t size, std::uint64_t alignment) {
  const std::uint64_t offset = align_up(frame_ends_.back(), alignment);
  if (offset + size > ptx::limits::frame_bytes) {
    malformed(
        fmt::format("the stack frame is past the limit of {} bytes", ptx::limits::frame_bytes));
  }
  frame_ends_.back() = offset + size;
  function_.frame_bytes =
      std::max(function_.frame_bytes, static_cast<std::uint32_t>(offset + size));
  function_.frame_alignment =
      std::max(function_.frame_alignment, static_cast<std::uint32_t>(alignment));
  return {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(size)};
}

/// A `.reg` parameter or result travels through the frame, like a `.param` one.
void FunctionBuilder::bind_interface() {
  if (syntax_.is_kernel) {
    const std::vector<ParameterInfo> layout = lay_out_parameters(syntax_);
    for (std::size_t i = 0; i < layout.size(); ++i) {
      const ptx::Variable& parameter = syntax_.parameters[i];
      if (parameter.space != Space::param) malformed("a kernel's parameters must be .param");
      declare(parameter.name, {Binding::Kind::kernel_param,
                               static_cast<std::uint32_t>(layout[i].offset), &parameter});
    }
    return;
  }
  const auto bind = [&](const ptx::Variable& variable) {
    declare(variable);
    if (variable.space == Space::reg) return reserve_field(variable.size, variable.alignment);
    return FrameField{find_local(variable.name)->place, static_cast<std::uint32_t>(variable.size)};
  };
  for (const ptx::Variable& result : syntax_.results) {
    function_.results.push_back(bind(result));
    if (result.space != Space::reg || epilogue_) continue;
    epilogue_ = add_block();
  }
  for (const ptx::Variable& parameter : syntax_.parameters) {
    const FrameField field = function_.parameters.emplace_back(bind(parameter));
    if (parameter.space != Space::reg) continue;
    emit_operand_load(*this, operand_named(parameter.name), shape_of(parameter), field.offset);
  }
}

void FunctionBuilder::emit_return() {
  if (epilogue_) return emit_jump_to(*epilogue_, guard_);
  emit_stop(syntax_.is_kernel ? Opcode::exit : Opcode::ret);
}

/// It stands outside the body's blocks, whose registers may hide the results' names.
void FunctionBuilder::emit_epilogue() {
  if (const auto label = std::exchange(epilogue_, std::nullopt)) continue_in(*label, true);
  for (std::size_t i = 0; i < syntax_.results.size(); ++i) {
    const ptx::Variable& result = syntax_.results[i];
    if (result.space != Space::reg) continue;
    emit_operand_store(*this, operand_named(result.name), shape_of(result),
                       function_.results[i].offset);
  }
  emit_return();
}

/// A block's labels can be named before they appear.
void FunctionBuilder::open_block(std::size_t first_statement) {
  scopes_.open();
  frame_ends_.push_back(frame_ends_.back());
  unsigned depth = 1;
  for (std::size_t i = first_statement; depth != 0; ++i) {
    const auto& content = syntax_.body[i].content;
    if (std::holds_alternative<ptx::BlockBegin>(content)) ++depth;
    if (std::holds_alternative<ptx::BlockEnd>(content)) --depth;
    if (depth != 1) continue;
    line_ = syntax_.body[i].line;
    if (const auto* label = std::get_if<ptx::Label>(&content)) {
      declare(label->name, {Binding::Kind::label, add_block()});
    } else if (const auto* targets = std::get_if<ptx::BranchTargets>(&content)) {
      declare(targets->name, {Binding::Kind::table, 0, nullptr, targets});
    }
  }
}

void FunctionBuilder::declare(std::string_view name, const Binding& binding) {
  if (!scopes_.declare(name, binding)) malformed(fmt::format("'{}' is declared twice", name));
}

void FunctionBuilder::declare(const ptx::Variable& variable) {
  Binding binding{Binding::Kind::frame, 0, &variable};
  if (variable.space == Space::reg) {
    binding = {Binding::Kind::reg, register_declarations_++, &variable};
  } else if (variable.space == Space::local) {
    binding.place = local_offsets_.at(&variable);
  } else if (variable.space == Space::param) {
    binding.place = reserve_field(variable.size, variable.alignment).offset;
  } else {
    binding = {Binding::Kind::symbol, linker_.symbol_of(variable), &variable};
  }
  declare(variable.name, binding);
}

void FunctionBuilder::follow(const ptx::Loc& loc) {
  // Line 0 marks code that the compiler made up; the line before it is the best guess.
  is_line_guessed_ = loc.position.line == 0;
  if (is_line_guessed_) return;
  auto& nodes = linker_.program().source_nodes;
  const auto add = [&](const ptx::SourcePosition& position, std::uint32_t inlined_at) {
    nodes.push_back({position.file, position.line, inlined_at, position.column});
    return source_nodes_[position] = static_cast<std::uint32_t>(nodes.size() - 1);
  };
  std::uint32_t inlined_at = 0;
  if (loc.inlined_at) {
    const auto known = source_nodes_.find(*loc.inlined_at);
    inlined_at = known == source_nodes_.end() ? add(*loc.inlined_at, 0) : known->second;
  }
  source_node_ = add(loc.position, inlined_at);
  const auto label = module().debug_labels.find(loc.function_label);
  if (label != module().debug_labels.end() || loc.function_label == "debug_str") {
    const std::uint64_t start = label != module().debug_labels.end() ? label->second : 0;
    nodes.back().function = static_cast<std::uint32_t>(start + loc.function_offset);
  }
}

void FunctionBuilder::begin_instruction() {
  linker_.program().locations.push_back({unit_, line_, source_node_, is_line_guessed_});
  guard_ = always;
  widenings_.clear();
}

void FunctionBuilder::decode(const ptx::Operation& operation) {
  begin_instruction();
  mnemonic_ = operation.mnemonic;
  std::vector<Block>& blocks = function_.blocks;
  const std::uint32_t home = block_;
  const std::size_t first = blocks[home].code.size();
  try {
    if (!operation.guard.empty()) {
      ptx::Operand guard = operand_named(operation.guard);
      guard.negated = operation.guard_negated;
      guard_ = source(guard, Type::pred);
    }
    Decoder decoder{*this, operation};
    const Decode family = opcode_table().find(decoder.opcode());
    if (family == nullptr) {
      const auto feature = missing_feature(decoder.opcode());
      if (!feature) malformed("no such instruction");
      unsupported(*feature);
    }
    family(decoder);
    decoder.finish();
    emit_widenings();
  } catch (const Unsupported& error) {
    block_ = home;
    blocks[home].code.resize(first);
    blocks[home].taken = blocks[home].next = no_block;
    const std::string_view reason = excerpt(error.what());
    emit_unsupported(reason.empty() ? fmt::format("'{}'", excerpt(mnemonic_))
                                    : fmt::format("'{}' ({})", excerpt(mnemonic_), reason));
  }
  if (blocks[home].code.size() == first) emit({}, {}, {});
  blocks[home].code[first].is_first = true;
}

void FunctionBuilder::emit_unsupported(std::string_view what) {
  function_.unsupported.push_back(
      fmt::format("the simulator does not support {}, at line {} of the PTX", what, line_));
  emit_stop(Opcode::unsupported).keep(function_.unsupported.back());
}

std::uint32_t FunctionBuilder::add_block() {
  function_.blocks.emplace_back().location =
      static_cast<std::uint32_t>(linker_.program().locations.size());
  return static_cast<std::uint32_t>(function_.blocks.size() - 1);
}

void FunctionBuilder::continue_in(std::uint32_t block, bool is_next) {
  if (is_next) function_.blocks[block_].next = block;
  block_ = block;
  function_.blocks[block].location = static_cast<std::uint32_t>(linker_.program().locations.size());
}

Instruction& FunctionBuilder::emit(const Operation& operation, const Values& results,
                                   const Values& sources) {
  Instruction& instruction = function_.blocks[block_].code.emplace_back();
  static_cast<Operation&>(instruction) = operation;
  instruction.guard = guard_;
  instruction.operands.reserve(results.size() + sources.size());
  instruction.operands.assign(results.begin(), results.end());
  instruction.operands.insert(instruction.operands.end(), sources.begin(), sources.end());
  instruction.result_count = static_cast<std::uint16_t>(results.size());
  instruction.location = static_cast<std::uint32_t>(linker_.program().locations.size() - 1);
  return instruction;
}

Value FunctionBuilder::compute(const Operation& operation, Type result, const Values& sources) {
  return emit(operation, {temporary(result)}, sources).operands[0];
}

void FunctionBuilder::emit_jump(std::string_view label) {
  const Binding* const target = find_local(label);
  if (target == nullptr || target->kind != Binding::Kind::label) {
    malformed(fmt::format("there is no label '{}'", label));
  }
  emit_jump_to(target->place, guard_);
}

void FunctionBuilder::emit_indexed_jump(const ptx::BranchTargets& table, Value index) {
  const auto [entry, is_new] = dispatches_.try_emplace(&table);
  Dispatch& dispatch = entry->second;
  if (is_new) {
    dispatch = {temporary(Type::u32), add_block()};
    function_.registers.back().name = table.name;
    const std::uint32_t home = std::exchange(block_, dispatch.block);
    const Value guard = guard_;
    Cases cases;
    std::unordered_map<std::string_view, std::uint32_t> arms;
    for (std::uint32_t number = 0; const std::string_view label : table.labels) {
      guard_ = always;
      guard_ = compute({Opcode::compare, Type::u32}, Type::pred,
                       {dispatch.index, Value::constant(number++, Type::u32)});
      const std::uint32_t test = block_;
      emit_jump(label);
      function_.blocks[test].code.back().flags = dispatches;
      cases.arms.push_back(arms.try_emplace(label, arms.size()).first->second);
    }
    cases.arm_count = static_cast<std::uint32_t>(arms.size());
    dispatch.cases = std::make_shared<const Cases>(std::move(cases));
    guard_ = always;
    emit_stop(Opcode::miss_cases);
    block_ = home;
    guard_ = guard;
  }
  emit({Opcode::move, Type::u32, dispatches}, {dispatch.index}, {index}).kept = dispatch.cases;
  emit_jump_to(dispatch.block, guard_);
}

void FunctionBuilder::emit_jump_to(std::uint32_t label, Value condition) {
  first_jumps_.try_emplace(label, source_node_);
  const bool is_certain = condition == always;
  emit({is_certain ? Opcode::nothing : Opcode::jump}, {}, {}).guard = condition;
  Block& block = function_.blocks[block_];
  (is_certain ? block.next : block.taken) = label;
  continue_in(add_block(), !is_certain);
}

Instruction& FunctionBuilder::emit_stop(Opcode opcode) {
  const std::uint32_t home = block_;
  emit({opcode}, {}, {});
  continue_in(add_block(), guard_ != always);
  return function_.blocks[home].code.back();
}

void FunctionBuilder::finish() {
  sort_unique(function_.callees);
  sort_unique(function_.shared_symbols);
}

void FunctionBuilder::malformed(std::string_view message, PtxError::Kind kind) const {
  throw PtxError{module().name, line_,
                 mnemonic_.empty() ? std::string{message}
                                   : fmt::format("'{}': {}", excerpt(mnemonic_), message),
                 kind};
}

void FunctionBuilder::unsupported(std::string_view reason) const {
  throw Unsupported{std::string{reason}};
}

}  // namespace cujit::sim::ir
