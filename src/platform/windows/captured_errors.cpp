#include "platform/captured_errors.hpp"

#include <random>

#include "platform/file.hpp"
#include "platform/windows/scratch_folder.hpp"
#include "platform/windows/system.hpp"

namespace cujit::platform {
namespace {

const std::string& capture_path() {
  static const std::string path =
      join_path(temporary_folder(), "cujit-errors-" + std::to_string(std::random_device{}()));
  return path;
}

}  // namespace

// NVIDIA's DLLs each carry a C runtime, which takes the process's handle when it is loaded.
bool capture_errors() {
  Handle file = open_file(capture_path(), GENERIC_WRITE | DELETE, CREATE_NEW,
                          FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
  return file && SetStdHandle(STD_ERROR_HANDLE, Handle::of(file.release())) != 0;
}

std::string captured_errors() {
  std::string text = read_file(capture_path()).value_or("");
  std::erase(text, '\r');
  return text;
}

}  // namespace cujit::platform
