// A library with as much static thread-local storage as jemalloc has.

static __thread char storage[3000] __attribute__((tls_model("initial-exec")));

char* thread_storage(void) { return storage; }
