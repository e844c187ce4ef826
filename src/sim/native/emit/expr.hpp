#pragma once

// LLVM values with operators. Each is a scalar or a vector of 32, and a scalar that meets a vector
// is spread over it, so one formula serves uniform and varying operands alike.

#include <llvm-c/Core.h>

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "sim/ir/memory.hpp"

namespace cujit::sim::native {

using Label = LLVMBasicBlockRef;

/// A module with one function, into which all that follows emits while it lasts on this thread.
class Assembly {
 public:
  Assembly();
  Assembly(const Assembly&) = delete;
  Assembly& operator=(const Assembly&) = delete;
  ~Assembly();

  static Assembly& current();

  LLVMContextRef context = LLVMContextCreate();
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("kernel", context);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
  LLVMValueRef function = nullptr;  ///< It takes three pointers and gives one.
  Label start = nullptr;
};

LLVMTypeRef integer_type(unsigned bits);
LLVMTypeRef pointer_type();
LLVMTypeRef lanes_of(LLVMTypeRef type, unsigned count = warp_size);

class Expr {
 public:
  Expr(LLVMValueRef ref = nullptr) : ref_{ref} {}
  explicit operator bool() const { return ref_ != nullptr; }
  [[nodiscard]] LLVMValueRef ref() const { return ref_; }

  [[nodiscard]] LLVMTypeRef type() const { return LLVMTypeOf(ref_); }
  [[nodiscard]] bool is_vector() const { return LLVMGetTypeKind(type()) == LLVMVectorTypeKind; }
  [[nodiscard]] LLVMTypeRef element() const {
    return is_vector() ? LLVMGetElementType(type()) : type();
  }
  [[nodiscard]] bool is_float() const { return LLVMGetTypeKind(element()) != LLVMIntegerTypeKind; }
  [[nodiscard]] unsigned bits() const;

  /// A constant of the same element type.
  [[nodiscard]] Expr like(std::uint64_t bits) const;
  [[nodiscard]] Expr real(double value) const;

  /// As a vector, if it is none yet.
  [[nodiscard]] Expr spread() const;
  /// An integer, cut or extended.
  [[nodiscard]] Expr resized(unsigned bits, bool is_signed = false) const;
  /// The same bits.
  [[nodiscard]] Expr as_float() const;
  [[nodiscard]] Expr as_integer() const;
  [[nodiscard]] Expr as(LLVMTypeRef whole) const;
  /// The same number, in elements of another size or kind.
  [[nodiscard]] Expr converted(LLVMOpcode cast, unsigned bits) const;
  [[nodiscard]] Expr lane(Expr index) const;

 private:
  LLVMValueRef ref_;
};

Expr integer(unsigned bits, std::uint64_t value);
inline Expr word(std::uint64_t value) { return integer(32, value); }
inline Expr wide(std::uint64_t value) { return integer(64, value); }
Expr pattern(unsigned bits, std::span<const std::int64_t> values);
Expr zero_of(LLVMTypeRef type);

Expr binary(LLVMOpcode opcode, Expr a, Expr b);
inline Expr operator+(Expr a, Expr b) { return binary(a.is_float() ? LLVMFAdd : LLVMAdd, a, b); }
inline Expr operator-(Expr a, Expr b) { return binary(a.is_float() ? LLVMFSub : LLVMSub, a, b); }
inline Expr operator*(Expr a, Expr b) { return binary(a.is_float() ? LLVMFMul : LLVMMul, a, b); }
inline Expr operator/(Expr a, Expr b) { return binary(LLVMFDiv, a, b); }
inline Expr operator&(Expr a, Expr b) { return binary(LLVMAnd, a, b); }
inline Expr operator|(Expr a, Expr b) { return binary(LLVMOr, a, b); }
inline Expr operator^(Expr a, Expr b) { return binary(LLVMXor, a, b); }
inline Expr operator~(Expr a) { return a ^ a.like(~std::uint64_t{0}); }
/// A count must be less than the width.
inline Expr operator<<(Expr a, Expr count) { return binary(LLVMShl, a, count); }
inline Expr operator>>(Expr a, Expr count) { return binary(LLVMLShr, a, count); }
inline Expr operator+(Expr a, std::uint64_t b) { return a + a.like(b); }
inline Expr operator&(Expr a, std::uint64_t b) { return a & a.like(b); }
inline Expr operator<<(Expr a, std::uint64_t count) { return a << a.like(count); }
inline Expr operator>>(Expr a, std::uint64_t count) { return a >> a.like(count); }

Expr compare(LLVMIntPredicate predicate, Expr a, Expr b);
Expr compare(LLVMRealPredicate predicate, Expr a, Expr b);
inline Expr is_zero(Expr a) { return compare(LLVMIntEQ, a, a.like(0)); }
inline Expr is_nan(Expr a) { return compare(LLVMRealUNO, a, a); }
Expr choose(Expr condition, Expr a, Expr b);
/// Elements of `a`, and past its end of `b`.
Expr picked(Expr a, Expr b, std::span<const std::int64_t> picks);

/// Vectors of one type, whose number is a power of two, end to end.
Expr joined(std::vector<Expr> parts);

Expr intrinsic(std::string_view name, std::initializer_list<LLVMTypeRef> overloads,
               std::vector<Expr> arguments);
/// Of operands that all have the result's type.
Expr intrinsic(std::string_view name, std::vector<Expr> operands);
/// Of a mask that is not empty.
inline Expr lowest_lane(Expr mask) {
  return intrinsic("llvm.cttz", {mask.type()}, {mask, integer(1, 0)}) & 31U;
}

/// Accesses of different kinds never overlap.
enum class Memory : std::uint8_t { state, device, constant, variable };

Expr advanced(Expr pointer, Expr bytes);
inline Expr advanced(Expr pointer, std::uint64_t bytes) { return advanced(pointer, wide(bytes)); }
Expr load(LLVMTypeRef type, Expr pointer, Memory memory);
void store(Expr value, Expr pointer, Memory memory);
/// `pointer + index * scale`, with the index extended by its sign.
Expr indexed(Expr pointer, Expr index, std::int64_t scale);
/// The lanes that are left out get zero.
Expr gather(LLVMTypeRef type, Expr pointers, Expr lanes, Memory memory);
inline void prefetch(Expr pointer) {
  intrinsic("llvm.prefetch", {pointer_type()}, {pointer, word(0), word(3), word(1)});
}
/// Says which memory a call to an intrinsic accesses.
Expr accessing(Expr call, Memory memory);
/// A place on the stack, which starts as zeros.
Expr variable(LLVMTypeRef type);
inline Expr get(Expr variable) {
  return load(LLVMGetAllocatedType(variable.ref()), variable, Memory::variable);
}
inline void set(Expr variable, Expr value) { store(value, variable, Memory::variable); }

Label new_label();
Label here();
void continue_at(Label label);
void go_to(Label label);
enum class Odds : std::uint8_t { even, likely, unlikely };
void branch(Expr condition, Label yes, Label no, Odds odds = Odds::even);

template <class Then, class Else>
void branch_on(Expr condition, Odds odds, Then&& then, Else&& otherwise) {
  const Label yes = new_label();
  const Label no = new_label();
  const Label after = new_label();
  branch(condition, yes, no, odds);
  const auto arm = [&](Label label, auto& emit) {
    continue_at(label);
    emit();
    if (LLVMGetBasicBlockTerminator(here()) == nullptr) go_to(after);
  };
  arm(yes, then);
  arm(no, otherwise);
  continue_at(after);
}

template <class Then>
void when(Expr condition, Odds odds, Then&& then) {
  branch_on(condition, odds, then, [] {});
}

}  // namespace cujit::sim::native
