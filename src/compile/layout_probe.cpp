#include "compile/layout_probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include <cujit/detail/arity.hpp>

#include "compile/signature_probe.hpp"

namespace cujit::detail {
namespace {

constexpr std::string_view opening = R"(#if __cplusplus >= 201703L
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1215, 1444, 20012, 20044
template <class __t> struct __cujit_bare { typedef __t __type; enum { __cv = 0 }; };
template <class __t> struct __cujit_bare<__t* __restrict__> : __cujit_bare<__t*> {};
template <class __t> struct __cujit_bare<__t&> : __cujit_bare<__t*> {};
template <class __t> struct __cujit_part : __cujit_bare<__t> {};
template <class __t> struct __cujit_part<const __t> : __cujit_bare<__t> { enum { __cv = 1 }; };
template <class __t> struct __cujit_part<volatile __t> : __cujit_bare<__t> { enum { __cv = 2 }; };
template <class __t> struct __cujit_part<const volatile __t> : __cujit_bare<__t> { enum { __cv = 3 }; };
template <int __form, class... __m> struct __cujit_parts { long long __at[sizeof...(__m) + 1]; };
template <class __t> union __cujit_overlay { __t __it; char __bytes[sizeof(__t)]; };
#if __CUDACC_VER_MAJOR__ >= 13
#define __cujit_address __builtin_addressof
#else
template <class __t> __device__ constexpr auto __cujit_at_best(const __t& __it, int) -> decltype((const volatile void*)&__it) { return (const volatile void*)&__it; }
template <class __t> __device__ constexpr const void* __cujit_at_best(const __t&, long) { return nullptr; }
#define __cujit_address(__it) ::__cujit_at_best(__it, 0)
#endif
template <class __t, class __m> __device__ constexpr long long
__cujit_offset(const __t& __whole, const __m& __member, long long& __end) {
  for (long long __i = __end; !__is_empty(__m) && __i < (long long)sizeof(__t) && __i < __end + 4096; ++__i) {
    if ((const volatile void*)__cujit_address(__member) == (const void*)&__whole.__bytes[__i]) {
      __end = __i + sizeof(__m);
      return __i;
    }
  }
  return __is_empty(__m) ? 0 : -1;
}
template <class __t, class... __m> __device__ constexpr __cujit_parts<5, __m...>
__cujit_locate(const __t& __whole, const __m&... __each) {
  long long __end = 0;
  return {{(sizeof...(__m) == 1 ? 0 : ::__cujit_offset(__whole, __each, __end))...}};
}
template <int> struct __cujit_arity {};
)";

// NVRTC 12.0 has no `__builtin_addressof`, so there a member with its own `&` cannot be located.
// Members are counted as in <cujit/detail/aggregate.hpp>. A constant expression cannot subtract
// their addresses, but it can compare them with those of bytes in a union. The address of a
// bit-field or of what a reference names is no constant, which leaves such a struct opaque. A
// struct of one member is bound through a derived class, since `std::array` would be bound as a
// tuple. A type's codes are its place in the list, its own code, its TypeNode::Form, the number of
// its parts, and for each of those its offset << 32 | place << 2 | volatile << 1 | const.
constexpr std::string_view closing = R"(
template <class __t> __device__ constexpr int __cujit_spelled() {
#if __CUDACC_VER_MAJOR__ >= 13
  constexpr int __n = sizeof(__PRETTY_FUNCTION__);
  for (int __i = 2; __i < 12; ++__i) if (__PRETTY_FUNCTION__[__n - __i] != "<unnamed>]"[11 - __i]) return 0;
  return __is_class(__t) || __is_union(__t);
#else
  return sizeof(__PRETTY_FUNCTION__);
#endif
}
template <class __u, class __t> struct __cujit_unbindable : __cujit_is<(__is_base_of(__u, __t) ||
#if __CUDACC_VER_MAJOR__ >= 13
    __cujit_spelled<__u>()
#else
    (__is_union(__u) && __cujit_spelled<__u>() >= __cujit_spelled<__t>() + sizeof("::<unnamed>"))
#endif
    )> {};
template <class __t> struct __cujit_any {
  template <class __u> __device__ operator __u() const noexcept(!__cujit_unbindable<__u, __t>::__code);
};
template <bool> struct __cujit_if {};
template <> struct __cujit_if<true> { typedef int __yes; };
template <class __t> struct __cujit_only {
  template <class __u, typename __cujit_if<!!__cujit_unbindable<__u, __t>::__code>::__yes = 0>
  __device__ operator __u() const;
};
template <int __n, class __a, class... __r> struct __cujit_repeat : __cujit_repeat<__n - 1, __a, __a, __r...> {};
template <class __a, class... __r> struct __cujit_repeat<0, __a, __r...> { typedef __cujit_list<__r...>* __list; };
template <class __t, class... __x, class... __b, class... __a> __device__
auto __cujit_values(__cujit_list<__t, __x...>*, __cujit_list<__b...>*, __cujit_list<__a...>*) -> decltype(void(__t{{__b{}}..., __x{}..., {__a{}}...}));
template <class __t, class = void> struct __cujit_plain : __cujit_is<0> {};
template <class __t> struct __cujit_plain<__t, decltype(void(__t{}))> : __cujit_is<1> {};
template <class __t, int __i, int __rest, class... __x, typename __cujit_if<!!__cujit_plain<__t>::__code>::__yes = 0>
__device__ constexpr auto __cujit_takes(int) -> decltype(void(__cujit_arity<__i>::__init((__cujit_list<__t, __x...>*)0)), 0) {
  return decltype(__cujit_arity<__i>::__init((__cujit_list<__t, __x...>*)0))::__code + 1;
}
template <class __t, int __i, int __rest, class... __x, typename __cujit_if<!__cujit_plain<__t>::__code>::__yes = 0>
__device__ constexpr auto __cujit_takes(long) -> decltype(::__cujit_values((__cujit_list<__t, __x...>*)0,
    typename __cujit_repeat<__i, __cujit_any<__t>>::__list(), typename __cujit_repeat<__rest, __cujit_any<__t>>::__list()), 0) { return 1; }
template <class, int, int, class...> __device__ constexpr int __cujit_takes(...) { return 0; }
template <class __t, int __i, int __n> __device__ constexpr bool __cujit_binds() {
  if constexpr (__i == __n) return !__cujit_takes<__t, __n, 0, __cujit_any<__t>>(0);
  else if constexpr (__cujit_takes<__t, __i, __n - __i - 1, __cujit_only<__t>>(0) != 0) {
    return __cujit_takes<__t, __i, __n - __i - 1, __cujit_any<__t>>(0) == 2 && __cujit_binds<__t, __i + 1, __n>();
  } else return __cujit_binds<__t, __i + 1, __n>();
}
template <class __t, int __n = 1> __device__ constexpr int __cujit_count() {
  if constexpr (__n > __cujit_most) return 0;
  else if constexpr (!__cujit_takes<__t, __n, 0>(0) || __cujit_takes<__t, __n + 1, 0>(0)) return __cujit_count<__t, __n + 1>();
  else return __cujit_binds<__t, 0, __n>() ? __n : 0;
}
template <class __t> struct __cujit_derived : __t {};
template <class __t, bool> struct __cujit_object { static const __cujit_overlay<__cujit_derived<__t>> __it; };
template <class __t> struct __cujit_object<__t, true> { static const __cujit_overlay<__t> __it; };
template <class __t, int __n, long long = __cujit_arity<__n>::__split(__cujit_object<__t, (__n > 1 || __is_final(__t))>::__it).__at[0]>
__device__ constexpr auto __cujit_members(int) { return __cujit_arity<__n>::__split(__cujit_object<__t, (__n > 1 || __is_final(__t))>::__it); }
template <class, int> __device__ constexpr __cujit_parts<1> __cujit_members(...) { return {}; }

template <class __t, class = void> struct __cujit_sealed { typedef __cujit_parts<1> __parts; };
template <class __t> struct __cujit_sealed<__t, decltype(void((typename __t::element_type*)0))> {
  typedef __cujit_parts<1, typename __t::element_type> __parts;
};
template <class __t> struct __cujit_shape {
  __device__ static constexpr auto __get() {
    if constexpr (__is_enum(__t)) return __cujit_parts<2>{};
    else if constexpr (__cujit_type<__t>::__code % 128 != 7 || !(__is_class(__t) || __is_union(__t))) return __cujit_parts<0>{};
    else if constexpr (__is_empty(__t)) return __cujit_parts<5>{};
    else if constexpr (__is_union(__t) || !__is_aggregate(__t)) return typename __cujit_sealed<__t>::__parts{};
    else if constexpr (__cujit_count<__t>() == 0) return __cujit_parts<1>{};
    else return __cujit_members<__t, __cujit_count<__t>()>(0);
  }
};
template <class __t> struct __cujit_shape<__t*> { __device__ static constexpr __cujit_parts<3, __t> __get() { return {}; } };
template <class __t, decltype(sizeof 0) __n> struct __cujit_shape<__t[__n]> { __device__ static constexpr __cujit_parts<4, __t> __get() { return {}; } };

template <class, __cujit_code> struct __cujit_at {};
template <class __u, __cujit_code __i> __device__ __cujit_is<__i> __cujit_find(__cujit_at<__u, __i>*);
template <class> __device__ __cujit_is<0> __cujit_find(...);
template <class __s, class __t> using __cujit_place = decltype(::__cujit_find<__t>((__s*)0));
template <class... __t> struct __cujit_set {};
template <class __t, class... __r> struct __cujit_set<__t, __r...> : __cujit_set<__r...>, __cujit_at<__t, sizeof...(__r) + 1> {};
template <class __t> struct __cujit_one {};
template <class... __s, class __t> __device__ auto operator+(__cujit_set<__s...> __so_far, __cujit_one<__t>) {
  if constexpr (sizeof...(__s) >= 160 || __cujit_place<__cujit_set<__s...>, __t>::__code) return __so_far;
  else return __cujit_set<__t, __s...>{};
}
template <class... __s, int __form, class... __m> __device__ auto operator+(__cujit_set<__s...> __so_far, __cujit_parts<__form, __m...>)
    -> decltype((__so_far + ... + __cujit_one<typename __cujit_part<__m>::__type>{}));
template <class __s, class __t, class __p = decltype(__cujit_shape<__t>::__get())> struct __cujit_row;
template <class __s, class __t, int __form, class... __m> struct __cujit_row<__s, __t, __cujit_parts<__form, __m...>> {
  template <__cujit_code... __i> struct __with {
    typedef __cujit_codes<__cujit_place<__s, __t>::__code, __cujit_type<__t>::__code, __form, sizeof...(__m),
        (__cujit_code(__cujit_shape<__t>::__get().__at[__i]) << 32 |
         __cujit_place<__s, typename __cujit_part<__m>::__type>::__code << 2 | __cujit_part<__m>::__cv)...> __codes;
  };
  template <int __n, __cujit_code... __i> __device__ static auto __get() {
    if constexpr (__n == 0) return __with<__i...>{}; else return __get<__n - 1, __n - 1, __i...>();
  }
  typedef typename decltype(__get<sizeof...(__m)>())::__codes __codes;
};
template <int __depth, class... __t> __device__ auto __cujit_close(__cujit_set<__t...> __s) {
  typedef decltype((__s + ... + __cujit_shape<__t>::__get())) __more;
  if constexpr (__depth == 0 || __is_base_of(__more, __cujit_set<__t...>)) return __s;
  else return __cujit_close<__depth - 1>(__more{});
}
template <class __a, class... __r> struct __cujit_join { typedef __a __codes; };
template <__cujit_code... __a, __cujit_code... __b, class... __r>
struct __cujit_join<__cujit_codes<__a...>, __cujit_codes<__b...>, __r...> : __cujit_join<__cujit_codes<__a..., __b...>, __r...> {};
template <class __t, bool> struct __cujit_named { typedef void __type; };
template <class __t> struct __cujit_named<__t, true> { typedef __t __type; };
template <class __s, int __i, class... __p> struct __cujit_table;
template <class... __t, int __i, class... __p> struct __cujit_table<__cujit_set<__t...>, __i, __p...> {
  typedef __cujit_list<__cujit_codes<>, typename __cujit_named<__t, (__is_class(__t) || __is_union(__t) || __is_enum(__t)) &&
      __cujit_place<__cujit_set<__t...>, __t>::__code % (__cujit_answers - 1) + 1 == __i>::__type...> __list;
};
template <class... __t, class... __p> struct __cujit_table<__cujit_set<__t...>, 0, __p...> {
  typedef __cujit_list<typename __cujit_join<
      __cujit_codes<0, 0, 0, sizeof...(__p), (__cujit_place<__cujit_set<__t...>, typename __cujit_part<__p>::__type>::__code << 2)...>,
      typename __cujit_row<__cujit_set<__t...>, __t>::__codes...>::__codes> __list;
};
template <class, int> struct __cujit_layout;
template <class... __p, int __i> struct __cujit_layout<void (*)(__p...), __i>
    : __cujit_table<decltype(__cujit_close<24>(decltype(__cujit_set<>{} + __cujit_parts<0, __p...>{}){})), __i, __p...> {};
#pragma nv_diagnostic pop
#elif __cplusplus >= 201103L
template <class, int> struct __cujit_layout { typedef void __list; };
#endif
)";

std::string arities(std::size_t most) {
  std::string text =
      fmt::format("enum {{ __cujit_most = {}, __cujit_answers = {} }};\n", most, layout_answers);
  std::string braces;
  std::string names;
  for (std::size_t count = 0; count <= most; ++count) {
    text += fmt::format(
        "template <> struct __cujit_arity<{}> {{ template <class __t, class... __x> __device__ "
        "static __cujit_is<noexcept(__t{{{}__x{{}}...}})> __init(__cujit_list<__t, __x...>*);",
        count, braces);
    if (count != 0) {
      text += fmt::format(
          "template <class __t> __device__ static constexpr auto __split(const __t& __w) {{ "
          "auto& [{0}] = __w.__it; return ::__cujit_locate(__w,{0}); }}",
          names);
    }
    text += "};\n";
    braces += "{},";
    names += fmt::format("{}__{}", count == 0 ? "" : ",", count);
  }
  return text;
}

}  // namespace

std::string layout_probe_source(std::size_t most) {
  return std::string{opening} + arities(std::min(most, most_members)) + std::string{closing};
}

std::string layout_question(std::string_view type, std::size_t index) {
  return fmt::format("__cujit_layout<{}, {}>::__list", type, index);
}

std::optional<TypeGraph> read_layout_probe(std::span<const std::string> lowered) {
  const auto table = read_answer(lowered.front());
  if (!table) return std::nullopt;
  const std::vector<std::uint64_t>& codes = table->codes;

  // The first row lists the parameters. Place 0 stands for whatever lay too deep to be listed.
  std::vector<std::span<const std::uint64_t>> rows;
  for (std::span rest = codes; rest.size() >= 4 && rest[3] <= rest.size() - 4;) {
    rows.push_back(rest.first(4 + rest[3]));
    rest = rest.subspan(rows.back().size());
  }
  TypeGraph graph;
  graph.types.resize(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    TypeNode node{static_cast<TypeNode::Form>(rows[i][2]), decode_type(rows[i][1])};
    for (const std::uint64_t part : rows[i].subspan(4)) {
      node.parts.push_back({static_cast<std::uint32_t>(part) >> 2U,
                            static_cast<std::uint32_t>(part >> 32U), (part & 1U) != 0,
                            (part & 2U) != 0});
    }
    if (i == 0) {
      graph.roots = std::move(node.parts);
    } else if (rows[i][0] < rows.size()) {
      graph.types[rows[i][0]] = std::move(node);
    }
  }
  for (const std::string& each : lowered.subspan(1)) {
    const auto answer = read_answer(each);
    if (!answer || answer->names.size() + 1 != rows.size()) continue;
    for (std::size_t i = 1; i < rows.size(); ++i) {
      const std::string& name = answer->names[i - 1];
      if (name != "void") graph.types.at(rows[i][0]).name = name;
    }
  }
  graph.settle();
  return graph;
}

}  // namespace cujit::detail
