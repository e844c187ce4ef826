#include "sim/native/emit/registers.hpp"

namespace cujit::sim::native {
namespace {

unsigned cell_bits(ir::Width width) { return width == ir::Width::wide ? 64 : 32; }

Expr with_gpu_nan(Expr single) {
  return choose(is_nan(single), word(0x7fff'ffff), single.as_integer());
}

}  // namespace

Expr Term::value() const {
  if (shape.kind == Shape::indexed) {
    return base +
           stride.resized(64, shape.is_signed) * wide(static_cast<std::uint64_t>(shape.scale));
  }
  if (shape.kind != Shape::linear || shape.is_uniform()) return base;
  const Expr plain = base + pattern(base.bits(), shape.offsets);
  return shape.has_steps() ? plain + stride * pattern(base.bits(), shape.steps) : plain;
}

Registers::Registers(const Plan& plan, const Target& target, NativeCode& code, Expr state,
                     Expr rows)
    : plan_{plan},
      target_{target},
      code_{code},
      state_{state},
      rows_{rows},
      places_(plan.shapes.size()) {
  code.state_bytes = sizeof(NativeWarp);
}

void Registers::begin_segment(std::uint32_t segment) {
  segment_ = segment;
  vectors_.clear();
}

void Registers::begin(const ir::Instruction& step, Expr lanes) {
  step_ = &step;
  lanes_ = lanes;
}

std::uint32_t Registers::add_slot(std::uint32_t bytes) {
  const std::size_t offset = align_up(code_.state_bytes, std::min(bytes, 64U));
  code_.state_bytes = offset + bytes;
  return static_cast<std::uint32_t>(offset);
}

bool Registers::has_any_nan(std::uint32_t index) const {
  return plan_.shapes[index].kind == Shape::varying && plan_.nans.may_hold_any(index);
}

/// Null if the register has no such part.
LLVMTypeRef Registers::type_of(std::uint32_t index, Part part) const {
  const Shape& shape = plan_.shapes[index];
  const ir::Width width = plan_.function.registers[index].width;
  LLVMTypeRef cell = integer_type(cell_bits(width));
  if (part == base)
    return shape.kind == Shape::varying && width != ir::Width::predicate ? lanes_of(cell) : cell;
  if (shape.kind == Shape::indexed) return lanes_of(integer_type(32));
  return shape.kind == Shape::linear && shape.has_steps() ? cell : nullptr;
}

std::optional<std::uint32_t> Registers::form_of(std::uint32_t index) {
  const Shape& shape = plan_.shapes[index];
  std::optional<std::uint32_t>& known = places_[index].form;
  if (known || (shape.kind == Shape::varying && !plan_.nans.is_computed[index])) return known;
  const ir::Width width = plan_.function.registers[index].width;
  NativeForm form{NativeForm::any_nan,
                  width == ir::Width::wide,
                  shape.is_signed,
                  plan_.routine.homes[index].offset,
                  0,
                  0,
                  shape.scale,
                  shape.offsets,
                  shape.steps};
  if (shape.kind != Shape::varying) {
    form.kind = width == ir::Width::predicate ? NativeForm::flag
                : shape.kind == Shape::linear ? NativeForm::linear
                                              : NativeForm::indexed;
    form.slot = add_slot(16);
    if (shape.kind == Shape::indexed) form.indices = add_slot(4 * warp_size);
  }
  code_.forms.push_back(form);
  return known = static_cast<std::uint32_t>(code_.forms.size() - 1);
}

Expr Registers::row_of(std::uint32_t index) const {
  return advanced(rows_, plan_.routine.homes[index].offset);
}

Expr Registers::in_memory(std::uint32_t index, Part part) {
  if (plan_.shapes[index].kind == Shape::varying) return row_of(index);
  const std::uint32_t which = *form_of(index);
  const NativeForm& form = code_.forms[which];
  return advanced(state_, part == base                       ? form.slot
                          : form.kind == NativeForm::indexed ? form.indices
                                                             : form.slot + 8);
}

Expr Registers::get(std::uint32_t index, Part part) {
  LLVMTypeRef type = type_of(index, part);
  if (type == nullptr) return {};
  if (plan_.is_resident[index]) return load(type, in_memory(index, part), Memory::state);
  Expr& place = places_[index].variables[part];
  if (!place) place = variable(type);
  return load(type, place, Memory::variable);
}

void Registers::set(std::uint32_t index, Part part, Expr value) {
  vectors_.erase(index);
  if (plan_.is_resident[index]) return store(value, in_memory(index, part), Memory::state);
  Expr& place = places_[index].variables[part];
  if (!place) place = variable(value.type());
  store(value, place, Memory::variable);
}

Term Registers::term(const ir::Value& value) {
  const Shape shape = plan_.shape_of(value);
  if (const auto constant = shape.constant())
    return {shape, integer(cell_bits(value.width), *constant)};
  Term term{shape, get(value.index(), base), get(value.index(), stride)};
  if (shape.kind != Shape::varying || !plan_.nans.is_computed[value.index()]) return term;
  const bool copies = step_->opcode == Opcode::move || step_->opcode == Opcode::select;
  if (!ignores_payloads(*step_) && !(copies && has_any_nan(step_->results()[0].index()))) {
    term.base = with_gpu_nan(term.base.as_float());
  }
  return term;
}

Expr Registers::mask(const ir::Value& value) {
  const Expr bits = value.is_register ? get(value.index(), base) : word(0);
  return value.is_negated ? ~bits : bits;
}

Expr Registers::spread_mask(Expr mask) const {
  if (target_.has_masks) return mask.as(lanes_of(integer_type(1)));
  LanePattern bits;
  for (unsigned lane = 0; lane < warp_size; ++lane) bits[lane] = std::int64_t{1} << lane;
  return compare(LLVMIntEQ, mask & pattern(32, bits), pattern(32, bits));
}

Expr Registers::read(const ir::Value& value) {
  if (value.width != ir::Width::predicate) return term(value).value();
  if (plan_.shape_of(value).is_uniform()) return ~is_zero(mask(value));
  const auto known = vectors_.find(value.index());
  if (known == vectors_.end()) return spread_mask(mask(value));
  return value.is_negated ? ~known->second : known->second;
}

void Registers::write_mask(const ir::Value& result, Expr bits) {
  if (plan_.merges(segment_, *step_, result)) {
    const Expr lanes = plan_.shapes[result.index()].is_uniform() ? mask(step_->guard) : lanes_;
    bits = (bits & lanes) | (get(result.index(), base) & ~lanes);
  }
  set(result.index(), base, bits);
}

void Registers::write(const ir::Value& result, Expr value) {
  const std::uint32_t index = result.index();
  if (result.width == ir::Width::predicate) {
    write_mask(result, value.is_vector() ? value.as(integer_type(32)) : value.resized(32, true));
    if (value.is_vector() && !plan_.merges(segment_, *step_, result)) vectors_[index] = value;
    return;
  }
  if (value.is_float())
    value = value.bits() == 32 && !has_any_nan(index) ? with_gpu_nan(value) : value.as_integer();
  if (plan_.shapes[index].kind != Shape::varying)
    return write(result, Term{plan_.shapes[index], value});
  if (plan_.merges(segment_, *step_, result))
    value = choose(spread_mask(lanes_), value, get(index, base));
  set(index, base, value.spread());
}

void Registers::write(const ir::Value& result, const Term& term) {
  const std::uint32_t index = result.index();
  if (plan_.shapes[index].kind == Shape::varying) return write(result, term.value());
  for (const Part part : {base, stride}) {
    if (type_of(index, part) == nullptr) continue;
    const Expr value = part == base ? term.base : term.stride;
    set(index, part,
        plan_.keeps_others(*step_, result) ? choose(read(step_->guard), value, get(index, part))
                                           : value);
  }
}

void Registers::to_row(const ir::Value& value) {
  const std::uint32_t index = value.index();
  if (plan_.is_resident[index] && plan_.shapes[index].kind == Shape::varying &&
      !plan_.nans.is_computed[index])
    return;
  store(value.width == ir::Width::predicate ? get(index, base) : read(value).spread(),
        row_of(index), Memory::state);
}

void Registers::from_row(const ir::Value& result) {
  const std::uint32_t index = result.index();
  const bool is_varying = plan_.shapes[index].kind == Shape::varying;
  vectors_.erase(index);
  if (is_varying && plan_.is_resident[index]) return;
  LLVMTypeRef type = type_of(index, base);
  if (result.width == ir::Width::predicate) {
    const Expr bits = load(type, row_of(index), Memory::state);
    return write_mask(result, is_varying ? bits : (~is_zero(bits & lanes_)).resized(32, true));
  }
  const Expr cell = (lowest_lane(lanes_) * word(cell_bits(result.width) / 8)).resized(64);
  write(result,
        load(type, is_varying ? row_of(index) : advanced(row_of(index), cell), Memory::state));
}

std::vector<std::uint32_t> Registers::transfer(const std::vector<std::uint32_t>& indices,
                                               bool saves) {
  std::vector<std::uint32_t> forms;
  for (const std::uint32_t index : indices) {
    if (const auto form = form_of(index)) forms.push_back(*form);
    for (const Part part : {base, stride}) {
      LLVMTypeRef type = type_of(index, part);
      if (type == nullptr || plan_.is_resident[index]) continue;
      if (saves) {
        store(get(index, part), in_memory(index, part), Memory::state);
      } else {
        set(index, part, load(type, in_memory(index, part), Memory::state));
      }
    }
  }
  return forms;
}

std::vector<std::uint32_t> Registers::save(const std::vector<std::uint32_t>& indices) {
  return transfer(indices, true);
}
std::vector<std::uint32_t> Registers::restore(const std::vector<std::uint32_t>& indices) {
  return transfer(indices, false);
}

}  // namespace cujit::sim::native
