// Each digit of the answer comes by another kind of include.
#include <cstdint>

#include <digit.h>  // Not the digit.h beside this file.

#include "digit.h"

#define NAMED_BY_MACRO "thousands.h"
#include NAMED_BY_MACRO

#if __has_include("absent.h") || !__has_include("detail/units.h")
#error A probe gave the wrong answer
#endif
#ifndef EXTRA
#define EXTRA 0
#endif

template <class T, std::int32_t base>
__global__ void answer(T* out) {
  *out = base + EXTRA + THOUSANDS + HUNDREDS + TENS + UNITS;
}
