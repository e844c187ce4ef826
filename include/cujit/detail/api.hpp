#pragma once

/// Marks what a shared build exports. A static build exports nothing, so that two plug-ins in one
/// process can each carry their own copy.
#if !defined(CUJIT_SHARED)
#define CUJIT_API
#elif !defined(_WIN32)
#define CUJIT_API __attribute__((visibility("default")))
#elif defined(cujit_EXPORTS)
#define CUJIT_API __declspec(dllexport)
#else
#define CUJIT_API __declspec(dllimport)
#endif
