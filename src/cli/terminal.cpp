#include "cli/terminal.hpp"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#include <windows.h>

#include <cstdlib>
#else
#include <unistd.h>
#endif

namespace cujit::cli {

#ifdef _WIN32

// `_isatty` would also say so of NUL.
bool is_terminal(std::FILE* stream) {
  DWORD mode = 0;
  return GetConsoleMode(reinterpret_cast<HANDLE>(_get_osfhandle(_fileno(stream))), &mode) != 0;
}

void prepare_standard_streams() {
  if (!is_terminal(stdout)) _setmode(_fileno(stdout), _O_BINARY);
  // The console outlives this process, so it gets its code page back.
  static const UINT previous = GetConsoleOutputCP();
  SetConsoleOutputCP(CP_UTF8);
  std::atexit([] {
    std::fflush(nullptr);
    SetConsoleOutputCP(previous);
  });
}

#else

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

void prepare_standard_streams() {}

#endif

}  // namespace cujit::cli
