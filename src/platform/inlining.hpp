#pragma once

/// CUJIT_FLATTEN inlines all that a function calls, but for what is marked CUJIT_OUT_OF_LINE.
#ifdef _MSC_VER
#define CUJIT_FLATTEN [[msvc::flatten]]
#define CUJIT_OUT_OF_LINE [[msvc::noinline]]
#else
#define CUJIT_FLATTEN [[gnu::flatten]]
#define CUJIT_OUT_OF_LINE [[gnu::noinline]]
#endif
