// How the audit library, which sees compilers being called, hands those calls to the watcher.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Makes the call `name` of NVRTC or nvJitLink, which is at `real`, and returns its result. Every
/// watched call has at most six parameters, all integers or pointers.
__attribute__((visibility("default"))) int cujit_sim_watch_call(const char* name, void* real,
                                                                const uintptr_t* arguments);

/// Called before the `main` of ptxas or nvcc, which `program` names.
__attribute__((visibility("default"))) void cujit_sim_watch_program(const char* program);

#ifdef __cplusplus
}
#endif
