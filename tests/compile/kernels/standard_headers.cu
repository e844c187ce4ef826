// Uses each standard header. BEFORE or AFTER brings in the toolkit's libraries on that side of
// them.

#ifdef BEFORE
#include "toolkit_libraries.cuh"
#endif

#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <algorithm>
#include <cassert>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>

#ifndef C_ONLY
#include <array>
#include <complex>
#include <tuple>
#include <type_traits>
#include <utility>
#endif

#ifdef AFTER
#include "toolkit_libraries.cuh"
#endif

struct Fixed {
  char sign;
  std::int32_t value;
};

template <>
struct std::numeric_limits<Fixed> {
  static constexpr int digits = 31;
};

static_assert(sizeof(std::uint8_t) == 1 && sizeof(int64_t) == 8 && sizeof(std::uintptr_t) == 8);
static_assert(INT16_MIN == -32768 && UINT32_MAX == ~0U && UINT64_C(1) << 40 == 1099511627776);
static_assert(INT_MIN == -2147483647 - 1 && CHAR_BIT == 8 && SIZE_MAX == ~std::size_t{0});
static_assert(__bool_true_false_are_defined && sizeof(_Bool) == 1);
static_assert(offsetof(Fixed, value) == 4);
static_assert(std::to_integer<int>((std::byte{1} << 3) | std::byte{2}) == 10);
static_assert(FLT_MAX == 0x1.fffffep127f && FLT_MIN == 0x1p-126f && FLT_EPSILON == 0x1p-23f);
static_assert(DBL_MAX == 0x1.fffffffffffffp1023 && DBL_MIN == 0x1p-1022 && DBL_EPSILON == 0x1p-52);
static_assert(M_PI == 0x1.921fb54442d18p1 && M_E == 0x1.5bf0a8b145769p1 && INFINITY > FLT_MAX);
static_assert(std::numeric_limits<Fixed>::digits == 31);
static_assert(std::numeric_limits<signed char>::min() == -128);
static_assert(std::numeric_limits<const unsigned short>::max() == 65535);
static_assert(std::numeric_limits<long long>::lowest() == LLONG_MIN);
static_assert(std::numeric_limits<int>::digits10 == 9 && std::numeric_limits<bool>::max());
static_assert(std::numeric_limits<float>::lowest() == -FLT_MAX);
static_assert(std::numeric_limits<double>::infinity() > DBL_MAX);
static_assert(std::min(2, 1) == 1 && std::max({1, 7, 3}) == 7 && std::clamp(9, 0, 4) == 4);
static_assert(sizeof(std::sqrt(2)) == 8 && sizeof(std::sqrt(2.0f)) == 4);
static_assert(sizeof(std::pow(2.0f, 2.0)) == 8 && sizeof(std::abs(2.0)) == 8);

__global__ void c_library(float* x, char* text) {
  using namespace std;
  assert(x != NULL);
  x[0] =
      sqrt(x[1]) + pow(x[2], 2.0f) + fabs(1) + min(x[3], x[4]) + std::fmaxf(x[5], NAN) + abs(x[6]);
  x[1] = isnan(x[0]) || !isnormal(x[1]) ? HUGE_VALF : numeric_limits<float>::epsilon();
  std::memmove(text, text + 1, std::strlen(text));
  std::printf("%d\n", strcmp(text, "a") + memcmp(text, x, 4));
}

#ifndef C_ONLY
static_assert(std::is_same_v<std::make_unsigned_t<std::decay_t<const int&>>, unsigned>);
static_assert(std::tuple_size_v<std::tuple<int, char>> == 2);

__global__ void cpp_library(float* x, std::array<float, 2> values) {
  using namespace std;
  auto [first, second] = std::make_pair(std::move(values[0]), std::get<1>(values));
  std::swap(first, second);
  const auto both = std::make_tuple(first, second);
  const std::complex<float> z{std::get<0>(both), sqrt(get<1>(both))};
  x[0] = std::abs(std::pow(z, 2.0f) * exp(z)) + std::real(std::conj(z)) + abs(x[1]) + std::cos(1);
}
#endif
