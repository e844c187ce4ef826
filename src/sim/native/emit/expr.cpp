#include "sim/native/emit/expr.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace cujit::sim::native {
namespace {

thread_local Assembly* assembly = nullptr;

LLVMTypeRef float_type(unsigned bits) {
  return (bits == 16   ? LLVMHalfTypeInContext
          : bits == 32 ? LLVMFloatTypeInContext
                       : LLVMDoubleTypeInContext)(assembly->context);
}

LLVMTypeRef shaped_like(Expr model, LLVMTypeRef element) {
  return model.is_vector() ? lanes_of(element, LLVMGetVectorSize(model.type())) : element;
}

void match_up(std::span<Expr> operands) {
  if (std::ranges::none_of(operands, &Expr::is_vector)) return;
  for (Expr& operand : operands) operand = operand.spread();
}

LLVMMetadataRef text_node(std::string_view text) {
  return LLVMMDStringInContext2(assembly->context, text.data(), text.size());
}
LLVMMetadataRef number_node(Expr value) { return LLVMValueAsMetadata(value.ref()); }
LLVMMetadataRef node(std::vector<LLVMMetadataRef> parts) {
  return LLVMMDNodeInContext2(assembly->context, parts.data(), parts.size());
}

void annotate(Expr instruction, std::string_view kind, LLVMMetadataRef data) {
  LLVMSetMetadata(
      instruction.ref(),
      LLVMGetMDKindIDInContext(assembly->context, kind.data(), static_cast<unsigned>(kind.size())),
      LLVMMetadataAsValue(assembly->context, data));
}

}  // namespace

Assembly::Assembly() {
  assembly = this;
  std::array parameters{pointer_type(), pointer_type(), pointer_type()};
  function =
      LLVMAddFunction(module, "run", LLVMFunctionType(pointer_type(), parameters.data(), 3, 0));
  continue_at(start = new_label());
}

Assembly::~Assembly() {
  LLVMDisposeBuilder(builder);
  LLVMDisposeModule(module);
  LLVMContextDispose(context);
  assembly = nullptr;
}

Assembly& Assembly::current() { return *assembly; }

LLVMTypeRef integer_type(unsigned bits) { return LLVMIntTypeInContext(assembly->context, bits); }
LLVMTypeRef pointer_type() { return LLVMPointerTypeInContext(assembly->context, 0); }
LLVMTypeRef lanes_of(LLVMTypeRef type, unsigned count) { return LLVMVectorType(type, count); }

unsigned Expr::bits() const {
  switch (LLVMGetTypeKind(element())) {
    case LLVMHalfTypeKind: return 16;
    case LLVMFloatTypeKind: return 32;
    case LLVMDoubleTypeKind: return 64;
    default: return LLVMGetIntTypeWidth(element());
  }
}

Expr Expr::like(std::uint64_t value) const {
  return is_float() ? integer(bits(), value).as_float() : integer(bits(), value);
}
Expr Expr::real(double value) const { return LLVMConstReal(element(), value); }

Expr Expr::spread() const {
  if (is_vector()) return *this;
  const Expr one = LLVMBuildInsertElement(assembly->builder, LLVMGetPoison(lanes_of(type())), ref_,
                                          word(0).ref(), "");
  return picked(one, one, std::array<std::int64_t, warp_size>{});
}

Expr Expr::resized(unsigned to, bool is_signed) const {
  return LLVMBuildIntCast2(assembly->builder, ref_, shaped_like(*this, integer_type(to)),
                           is_signed ? 1 : 0, "");
}

Expr Expr::as(LLVMTypeRef whole) const {
  return LLVMBuildBitCast(assembly->builder, ref_, whole, "");
}
Expr Expr::as_float() const { return as(shaped_like(*this, float_type(bits()))); }
Expr Expr::as_integer() const { return as(shaped_like(*this, integer_type(bits()))); }

Expr Expr::converted(LLVMOpcode cast, unsigned to) const {
  LLVMTypeRef element = cast == LLVMIntToPtr                       ? pointer_type()
                        : cast == LLVMFPToSI || cast == LLVMFPToUI ? integer_type(to)
                                                                   : float_type(to);
  return LLVMBuildCast(assembly->builder, cast, ref_, shaped_like(*this, element), "");
}

Expr Expr::lane(Expr index) const {
  return is_vector() ? LLVMBuildExtractElement(assembly->builder, ref_, index.ref(), "") : ref_;
}

Expr integer(unsigned bits, std::uint64_t value) {
  return LLVMConstInt(integer_type(bits),
                      bits >= 64 ? value : value & ((std::uint64_t{1} << bits) - 1), 0);
}

Expr pattern(unsigned bits, std::span<const std::int64_t> values) {
  std::vector<LLVMValueRef> elements;
  for (const std::int64_t value : values)
    elements.push_back(integer(bits, static_cast<std::uint64_t>(value)).ref());
  return LLVMConstVector(elements.data(), static_cast<unsigned>(elements.size()));
}

Expr zero_of(LLVMTypeRef type) { return LLVMConstNull(type); }

Expr binary(LLVMOpcode opcode, Expr a, Expr b) {
  std::array both{a, b};
  match_up(both);
  return LLVMBuildBinOp(assembly->builder, opcode, both[0].ref(), both[1].ref(), "");
}

Expr compare(LLVMIntPredicate predicate, Expr a, Expr b) {
  std::array both{a, b};
  match_up(both);
  return LLVMBuildICmp(assembly->builder, predicate, both[0].ref(), both[1].ref(), "");
}

Expr compare(LLVMRealPredicate predicate, Expr a, Expr b) {
  std::array both{a, b};
  match_up(both);
  return LLVMBuildFCmp(assembly->builder, predicate, both[0].ref(), both[1].ref(), "");
}

Expr choose(Expr condition, Expr a, Expr b) {
  std::array both{condition.is_vector() ? a.spread() : a, b};
  match_up(both);
  return LLVMBuildSelect(assembly->builder, condition.ref(), both[0].ref(), both[1].ref(), "");
}

Expr picked(Expr a, Expr b, std::span<const std::int64_t> picks) {
  return LLVMBuildShuffleVector(assembly->builder, a.ref(), b.ref(), pattern(32, picks).ref(), "");
}

Expr joined(std::vector<Expr> parts) {
  for (std::size_t count = parts.size(); count > 1; count /= 2) {
    std::vector<std::int64_t> all(2 * std::size_t{LLVMGetVectorSize(parts[0].type())});
    std::iota(all.begin(), all.end(), 0);
    for (std::size_t i = 0; i < count / 2; ++i)
      parts[i] = picked(parts[2 * i], parts[2 * i + 1], all);
  }
  return parts[0];
}

Expr intrinsic(std::string_view name, std::initializer_list<LLVMTypeRef> overloads,
               std::vector<Expr> arguments) {
  std::vector<LLVMTypeRef> types = overloads;
  LLVMValueRef callee =
      LLVMGetIntrinsicDeclaration(assembly->module, LLVMLookupIntrinsicID(name.data(), name.size()),
                                  types.data(), types.size());
  std::vector<LLVMValueRef> refs(arguments.size());
  std::ranges::transform(arguments, refs.begin(), &Expr::ref);
  return LLVMBuildCall2(assembly->builder, LLVMGlobalGetValueType(callee), callee, refs.data(),
                        static_cast<unsigned>(refs.size()), "");
}

Expr intrinsic(std::string_view name, std::vector<Expr> operands) {
  match_up(operands);
  return intrinsic(name, {operands[0].type()}, operands);
}

Expr advanced(Expr pointer, Expr bytes) {
  LLVMValueRef index = bytes.ref();
  return LLVMBuildGEP2(assembly->builder, integer_type(8), pointer.ref(), &index, 1, "");
}

Expr indexed(Expr pointer, Expr index, std::int64_t scale) {
  LLVMValueRef at = index.ref();
  return LLVMBuildGEP2(assembly->builder,
                       LLVMArrayType2(integer_type(8), static_cast<std::uint64_t>(scale)),
                       pointer.ref(), &at, 1, "");
}

Expr gather(LLVMTypeRef type, Expr pointers, Expr lanes, Memory memory) {
  return accessing(intrinsic("llvm.masked.gather", {type, pointers.type()},
                             {pointers, word(1), lanes, zero_of(type)}),
                   memory);
}

Expr accessing(Expr access, Memory memory) {
  if (memory == Memory::constant) {
    annotate(access, "invariant.load", node({}));
  } else if (memory != Memory::variable) {
    LLVMMetadataRef origin = number_node(wide(0));
    LLVMMetadataRef kind = node({text_node(memory == Memory::state ? "state" : "device"),
                                 node({text_node("memory")}), origin});
    annotate(access, "tbaa", node({kind, kind, origin}));
  }
  return access;
}

Expr load(LLVMTypeRef type, Expr pointer, Memory memory) {
  const Expr value = LLVMBuildLoad2(assembly->builder, type, pointer.ref(), "");
  if (memory != Memory::variable) LLVMSetAlignment(value.ref(), 1);
  return accessing(value, memory);
}

void store(Expr value, Expr pointer, Memory memory) {
  const Expr access = LLVMBuildStore(assembly->builder, value.ref(), pointer.ref());
  if (memory != Memory::variable) LLVMSetAlignment(access.ref(), 1);
  accessing(access, memory);
}

Expr variable(LLVMTypeRef type) {
  const Label resumed = here();
  LLVMPositionBuilder(assembly->builder, assembly->start, LLVMGetFirstInstruction(assembly->start));
  const Expr place = LLVMBuildAlloca(assembly->builder, type, "");
  if (LLVMGetTypeKind(type) != LLVMArrayTypeKind) store(zero_of(type), place, Memory::variable);
  continue_at(resumed);
  return place;
}

Label new_label() {
  return LLVMAppendBasicBlockInContext(assembly->context, assembly->function, "");
}
Label here() { return LLVMGetInsertBlock(assembly->builder); }
void continue_at(Label label) { LLVMPositionBuilderAtEnd(assembly->builder, label); }
void go_to(Label label) { LLVMBuildBr(assembly->builder, label); }

void branch(Expr condition, Label yes, Label no, Odds odds) {
  const Expr jump = LLVMBuildCondBr(assembly->builder, condition.ref(), yes, no);
  if (odds == Odds::even) return;
  const auto weight = [&](Odds favoured) {
    return number_node(word(odds == favoured ? 100'000 : 1));
  };
  annotate(jump, "prof",
           node({text_node("branch_weights"), weight(Odds::likely), weight(Odds::unlikely)}));
}

}  // namespace cujit::sim::native
