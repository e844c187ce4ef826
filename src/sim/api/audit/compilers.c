// Notices NVIDIA's compilers, wherever they are installed, and brings in the watcher, which notes
// what they make of which PTX. A process that compiles nothing never loads it.

#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "sim/watch/interface.h"

static const char watcher_file[] = "libcujit-sim-watch.so";

// nvJitLink's calls also go by names such as __nvJitLinkCreate_13_0.
static const char* const watched_calls[] = {
    "nvrtcCreateProgram",  "nvrtcGetPTX",      "nvrtcGetCUBIN",
    "nvrtcDestroyProgram", "nvJitLinkCreate",  "nvJitLinkAddData",
    "nvJitLinkAddFile",    "nvJitLinkDestroy", "nvJitLinkGetLinkedCubin",
};

/// One watched call of one copy of a library.
typedef struct {
  _Atomic(uintptr_t) library;  // Its cookie, or 0 while this is free.
  _Atomic(uintptr_t) real;
  char name[48];
} Hook;

#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
// Octal numbers.
#define EACH_HOOK(X) \
  EIGHT(X, 00)       \
  EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05) EIGHT(X, 06) EIGHT(X, 07)
enum { hook_count = 64 };
static Hook hooks[hook_count];

static const char* last_part(const char* path) {
  const char* slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

/// The watcher joins the program's own libraries. This one has a C library apart from theirs, which
/// knows nothing of the program's threads, forks and exit.
static void* find_in_watcher(const char* symbol) {
  Dl_info self;
  char path[PATH_MAX];
  if (!dladdr(hooks, &self)) return NULL;
  const int folder = (int)(last_part(self.dli_fname) - self.dli_fname);
  snprintf(path, sizeof path, "%.*s%s", folder, self.dli_fname, watcher_file);
  void* watcher = dlmopen(LM_ID_BASE, path, RTLD_NOW | RTLD_LOCAL);
  if (!watcher) dprintf(STDERR_FILENO, "cujit sim: cannot watch a compiler: %s\n", dlerror());
  return watcher ? dlsym(watcher, symbol) : NULL;
}

typedef int AnyCall(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

static int run_hook(Hook* hook, const uintptr_t* words) {
  static _Atomic(__typeof__(&cujit_sim_watch_call)) found;
  if (!found) found = find_in_watcher("cujit_sim_watch_call");
  const __typeof__(&cujit_sim_watch_call) watch = found;
  const uintptr_t real = hook->real;
  if (watch) return watch(hook->name, (void*)real, words);
  return ((AnyCall*)real)(words[0], words[1], words[2], words[3], words[4], words[5]);
}

#define DEFINE_ENTRY(n)                                                                 \
  static int entry_##n(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, \
                       uintptr_t f) {                                                   \
    return run_hook(&hooks[n], (uintptr_t[]){a, b, c, d, e, f});                        \
  }
#define LIST_ENTRY(n) entry_##n,
EACH_HOOK(DEFINE_ENTRY)
static AnyCall* const entries[hook_count] = {EACH_HOOK(LIST_ENTRY)};

static const char* file_of(const uintptr_t* cookie) {
  return last_part(((const struct link_map*)*cookie)->l_name);
}

static bool is_compiler_library(const uintptr_t* cookie) {
  return fnmatch("libnvrtc*", file_of(cookie), 0) == 0 ||
         fnmatch("libnvJitLink*", file_of(cookie), 0) == 0;
}

static bool is_watched(const char* symbol) {
  if (strncmp(symbol, "__", 2) == 0) symbol += 2;
  if (strncmp(symbol, "nv", 2) != 0) return false;
  const size_t length = strcspn(symbol, "_");
  for (size_t i = 0; i < sizeof watched_calls / sizeof *watched_calls; ++i) {
    if (strlen(watched_calls[i]) == length && strncmp(symbol, watched_calls[i], length) == 0) {
      return true;
    }
  }
  return false;
}

unsigned la_objopen(struct link_map* map, Lmid_t space, uintptr_t* cookie) {
  (void)map, (void)space;
  return is_compiler_library(cookie) ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

unsigned la_objclose(uintptr_t* cookie) {
  for (int i = 0; i < hook_count; ++i) {
    if (hooks[i].library == *cookie) hooks[i].library = 0;
  }
  return 0;
}

uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned index, uintptr_t* from, uintptr_t* to,
                       unsigned* flags, const char* name) {
  (void)index, (void)flags;
  const uintptr_t real = symbol->st_value;
  if (!is_watched(name) || !is_compiler_library(to) || *from == *to ||
      strcmp(file_of(from), watcher_file) == 0) {
    return real;
  }
  for (int i = 0; i < hook_count; ++i) {
    if (hooks[i].library == *to && hooks[i].real == real) return (uintptr_t)entries[i];
  }
  for (int i = 0; i < hook_count; ++i) {
    uintptr_t none = 0;
    if (!atomic_compare_exchange_strong(&hooks[i].library, &none, *to)) continue;
    hooks[i].real = 0;
    snprintf(hooks[i].name, sizeof hooks[i].name, "%s", name);
    hooks[i].real = real;
    return (uintptr_t)entries[i];
  }
  return real;
}

void la_preinit(uintptr_t* cookie) {
  (void)cookie;
  char path[PATH_MAX] = "";
  if (readlink("/proc/self/exe", path, sizeof path - 1) < 0) return;
  const char* program = last_part(path);
  // Triton has a ptxas-blackwell.
  if (fnmatch("ptxas-*", program, 0) == 0) program = "ptxas";
  if (strcmp(program, "ptxas") != 0 && strcmp(program, "nvcc") != 0) return;
  const __typeof__(&cujit_sim_watch_program) watch = find_in_watcher("cujit_sim_watch_program");
  if (watch) watch(program);
}
