#include "compile/standard/texts.hpp"

// A quoted include is one of these headers, even if the user has one of the same name. Names come
// from libcu++ one by one: a using-directive would make its `sqrt` and `min` ambiguous with
// NVRTC's.

namespace cujit::detail {
namespace {

// Its own template, so that users can specialise it.
constexpr std::string_view limits = R"(
#include "cfloat"
#include "cujit/float_bits"
namespace std {
enum float_round_style {
  round_indeterminate = -1, round_toward_zero, round_to_nearest, round_toward_infinity,
  round_toward_neg_infinity
};
enum float_denorm_style { denorm_indeterminate = -1, denorm_absent, denorm_present };

template <class _T> struct numeric_limits {
@each is_specialized is_signed is_integer is_exact has_infinity has_quiet_NaN has_signaling_NaN
      has_denorm_loss is_iec559 is_bounded is_modulo traps tinyness_before: static constexpr bool @ = false;
@each digits digits10 max_digits10 radix min_exponent min_exponent10 max_exponent
      max_exponent10: static constexpr int @ = 0;
  static constexpr float_denorm_style has_denorm = denorm_absent;
  static constexpr float_round_style round_style = round_toward_zero;
@each min max lowest epsilon round_error infinity quiet_NaN signaling_NaN
      denorm_min: __device__ static constexpr _T @() noexcept { return _T(); }
};
template <class _T> struct numeric_limits<const _T> : numeric_limits<_T> {};
template <class _T> struct numeric_limits<volatile _T> : numeric_limits<_T> {};
template <class _T> struct numeric_limits<const volatile _T> : numeric_limits<_T> {};

#define __cujit_limit(_T, __name, __value) \
  __device__ static constexpr _T __name() noexcept { return __value; }

template <class _T, bool _Signed = (_T(-1) < _T(1)), int _Digits = 8 * sizeof(_T) - _Signed>
struct __cujit_integer_limits : numeric_limits<_T*> {
  static constexpr bool is_specialized = true, is_signed = _Signed, is_integer = true,
      is_exact = true, is_bounded = true, is_modulo = !_Signed && _Digits > 1;
  static constexpr int digits = _Digits, digits10 = _Digits * 643 / 2136, radix = 2;
  __cujit_limit(_T, max, _T(((_T(1) << (_Digits - 1)) - 1) * 2 + 1))
@each min lowest: __cujit_limit(_T, @, _T(_Signed ? _T(0) - (max)() - 1 : 0))
@each epsilon round_error infinity quiet_NaN signaling_NaN denorm_min: __cujit_limit(_T, @, _T())
};
template <> struct numeric_limits<bool> : __cujit_integer_limits<bool, false, 1> {};
template <> struct numeric_limits<long long> : __cujit_integer_limits<long long> {};
template <> struct numeric_limits<unsigned long long> : __cujit_integer_limits<unsigned long long> {};
@each char wchar_t char16_t char32_t: template <> struct numeric_limits<@> : __cujit_integer_limits<@> {};
@each char short int long: template <> struct numeric_limits<signed @> : __cujit_integer_limits<signed @> {};
@each char short int long: template <> struct numeric_limits<unsigned @> : __cujit_integer_limits<unsigned @> {};
#ifdef __cpp_char8_t
template <> struct numeric_limits<char8_t> : __cujit_integer_limits<char8_t> {};
#endif
#ifdef __CUDACC_RTC_INT128__
@each signed unsigned: template <> struct numeric_limits<@ __int128> : __cujit_integer_limits<@ __int128> {};
#endif

#define __cujit_real_limits(_T, _P, __infinity, __quiet, __signaling) \
  template <> struct numeric_limits<_T> : numeric_limits<_T*> { \
    static constexpr bool is_specialized = true, is_signed = true, has_infinity = true, \
        has_quiet_NaN = true, has_signaling_NaN = true, is_iec559 = true, is_bounded = true; \
    static constexpr int digits = _P##_MANT_DIG, digits10 = _P##_DIG, radix = 2, \
        max_digits10 = _P##_DECIMAL_DIG, min_exponent = _P##_MIN_EXP, max_exponent = _P##_MAX_EXP, \
        min_exponent10 = _P##_MIN_10_EXP, max_exponent10 = _P##_MAX_10_EXP; \
    static constexpr float_denorm_style has_denorm = denorm_present; \
    static constexpr float_round_style round_style = round_to_nearest; \
    __cujit_limit(_T, min, _P##_MIN) __cujit_limit(_T, max, _P##_MAX) \
    __cujit_limit(_T, lowest, -_P##_MAX) __cujit_limit(_T, epsilon, _P##_EPSILON) \
    __cujit_limit(_T, round_error, _T(0.5)) __cujit_limit(_T, denorm_min, _P##_TRUE_MIN) \
    __cujit_limit(_T, infinity, __cujit_##_T(__infinity)) \
    __cujit_limit(_T, quiet_NaN, __cujit_##_T(__quiet)) \
    __cujit_limit(_T, signaling_NaN, __cujit_##_T(__signaling)) \
  };
__cujit_real_limits(float, FLT, 0x7f800000U, 0x7fc00000U, 0x7fa00000U)
__cujit_real_limits(double, DBL, 0x7ff0000000000000ULL, 0x7ff8000000000000ULL, 0x7ff4000000000000ULL)
}
)";

constexpr std::string_view algorithm = R"(
namespace std {
struct __cujit_less {
  template <class _T> __device__ constexpr bool operator()(const _T& __a, const _T& __b) const { return __a < __b; }
};
template <class _T, class _C = __cujit_less>
__device__ constexpr const _T& min(const _T& __a, const _T& __b, _C __less = _C()) {
  return __less(__b, __a) ? __b : __a;
}
template <class _T, class _C = __cujit_less>
__device__ constexpr const _T& max(const _T& __a, const _T& __b, _C __less = _C()) {
  return __less(__a, __b) ? __b : __a;
}
template <class _T, class _C = __cujit_less>
__device__ constexpr const _T& clamp(const _T& __x, const _T& __low, const _T& __high, _C __less = _C()) {
  return __less(__x, __low) ? __low : __less(__high, __x) ? __high : __x;
}
#if __cplusplus >= 201402L
@each min max: template <class _T, class _C = __cujit_less> __device__ constexpr _T @(initializer_list<_T> __list, _C __less = _C()) { _T __best = *__list.begin(); for (const _T& __x : __list) __best = std::@(__best, __x, __less); return __best; }
#endif
}
)";

constexpr std::string_view type_traits = R"(
#include <cuda/std/type_traits>
#include "cstddef"
namespace std {
@each integral_constant true_type false_type bool_constant void_t: using ::cuda::std::@;
@each is_void is_null_pointer is_integral is_floating_point is_array is_enum is_union is_class
      is_function is_pointer is_lvalue_reference is_rvalue_reference is_member_object_pointer
      is_member_function_pointer is_fundamental is_arithmetic is_scalar is_object is_compound
      is_reference is_member_pointer is_const is_volatile is_trivial is_trivially_copyable
      is_standard_layout is_pod is_empty is_polymorphic is_abstract is_final is_signed is_unsigned
      has_virtual_destructor alignment_of rank extent is_same is_base_of is_convertible
      is_swappable is_nothrow_swappable is_invocable is_invocable_r is_nothrow_invocable
      is_aggregate conjunction disjunction negation: using ::cuda::std::@; using ::cuda::std::@_v;
@each constructible default_constructible copy_constructible move_constructible assignable
      copy_assignable move_assignable
      destructible: using ::cuda::std::is_@, ::cuda::std::is_@_v, ::cuda::std::is_trivially_@, ::cuda::std::is_trivially_@_v, ::cuda::std::is_nothrow_@, ::cuda::std::is_nothrow_@_v;
@each remove_cv remove_const remove_volatile add_cv add_const add_volatile remove_reference
      add_lvalue_reference add_rvalue_reference remove_pointer add_pointer make_signed
      make_unsigned remove_extent remove_all_extents aligned_storage decay enable_if conditional
      common_type underlying_type invoke_result: using ::cuda::std::@; using ::cuda::std::@_t;
#if __cplusplus >= 202002L
@each remove_cvref type_identity: using ::cuda::std::@; using ::cuda::std::@_t;
@each is_bounded_array is_unbounded_array: using ::cuda::std::@; using ::cuda::std::@_v;
using ::cuda::std::is_constant_evaluated;
#endif
using ::cuda::std::declval;
}
)";

// libcu++ declares std::tuple_size and std::tuple_element itself, for structured bindings.
constexpr std::string_view utility = R"(
#include <cuda/std/utility>
#include "type_traits"
namespace std {
@each pair make_pair swap exchange as_const move_if_noexcept integer_sequence index_sequence
      make_integer_sequence make_index_sequence index_sequence_for piecewise_construct_t
      piecewise_construct in_place_t in_place get: using ::cuda::std::@;
#ifndef __NV_BUILTIN_MOVE_FORWARD
@each move forward: using ::cuda::std::@;
#endif
template <class _T> constexpr size_t tuple_size_v = tuple_size<_T>::value;
template <size_t _I, class _T> using tuple_element_t = typename tuple_element<_I, _T>::type;
}
)";

// A using-declaration takes only the overloads declared so far, so `get` and `swap` are repeated.
constexpr std::string_view array = R"(
#include <cuda/std/array>
#include "utility"
namespace std {
@each array get swap begin end size data: using ::cuda::std::@;
#if __cplusplus >= 202002L
using ::cuda::std::to_array;
#endif
}
)";

constexpr std::string_view tuple = R"(
#include <cuda/std/tuple>
#include "utility"
namespace std {
@each tuple make_tuple tie forward_as_tuple tuple_cat ignore apply make_from_tuple get swap: using ::cuda::std::@;
}
)";

// The forwarders are less specialised than libcu++'s own, so the two never tie in an unqualified
// call.
constexpr std::string_view complex = R"(
#include <cuda/std/complex>
#include "cmath"
namespace std {
@each complex real imag arg norm conj proj polar: using ::cuda::std::@;
template <class...> struct __cujit_has_complex {};
template <class _T, class... _R> struct __cujit_has_complex<_T, _R...> : __cujit_has_complex<_R...> {};
template <class _T, class... _R> struct __cujit_has_complex<complex<_T>, _R...> { typedef void __yes; };
@each abs exp log log10 pow sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh
      atanh: template <class... _A, class = typename __cujit_has_complex<_A...>::__yes> __device__ auto @(const _A&... __a) -> decltype(::cuda::std::@(__a...)) { return ::cuda::std::@(__a...); }
}
)";

constexpr StandardText texts[] = {
    {"algorithm", "", algorithm},     {"array", "", array},
    {"complex", "", complex},         {"initializer_list", "", ""},  // NVRTC has it built in.
    {"limits", "", limits},           {"tuple", "", tuple},
    {"type_traits", "", type_traits}, {"utility", "", utility},
};

}  // namespace

std::span<const StandardText> cpp_library_texts() { return texts; }

}  // namespace cujit::detail
