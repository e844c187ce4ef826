// Named in LD_AUDIT, this sends every request for one of NVIDIA's libraries to the simulator's
// library in the same folder. Unlike LD_LIBRARY_PATH, that wins over an RPATH and a full path.

#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>

static struct {
  const char* stem;  // Matches with or without further version numbers.
  const char* file;
  char path[PATH_MAX];
} redirects[] = {
    {"libcuda.so", "libcuda.so.1", ""},
    {"libcudart.so.13", "libcudart.so.13", ""},
    {"libnvidia-ml.so", "libnvidia-ml.so.1", ""},
};

enum { redirect_count = sizeof redirects / sizeof *redirects };

static const char* file_name(const char* path) {
  const char* slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

unsigned la_version(unsigned version) {
  Dl_info self;
  if (!dladdr(redirects, &self)) return 0;
  const int folder = (int)(file_name(self.dli_fname) - self.dli_fname);
  for (int i = 0; i < redirect_count; ++i) {
    snprintf(redirects[i].path, PATH_MAX, "%.*s%s", folder, self.dli_fname, redirects[i].file);
  }
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

char* la_objsearch(const char* name, uintptr_t* cookie, unsigned flag) {
  (void)cookie;
  const char* file = file_name(name);
  // The runtime also goes by a plain name, and wheels add a hash to it. Older ones are left alone.
  if (strcmp(file, "libcudart.so") == 0 || fnmatch("libcudart-*.so.13*", file, 0) == 0) {
    file = "libcudart.so.13";
  }
  for (int i = 0; flag == LA_SER_ORIG && i < redirect_count; ++i) {
    const size_t length = strlen(redirects[i].stem);
    if (strncmp(file, redirects[i].stem, length) == 0 &&
        (file[length] == '\0' || file[length] == '.')) {
      return redirects[i].path;
    }
  }
  return (char*)name;
}
