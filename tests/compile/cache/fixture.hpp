#pragma once

#include "compile/binary_data.hpp"
#include "compile/cache/maintenance.hpp"
#include "compile/support.hpp"

namespace cujit::test {

using detail::digest_of;

class Caching : public CompileTest {
 protected:
  static Binary compile_as_new_process(int value = 11) {
    detail::forget_cached_binaries();
    return Program{stores_value}.compile({.defines = {{"VALUE", value}}});
  }

  std::string kernel_file() const { return write("k.cu", "#define VALUE 1" + stores_value); }
};

}  // namespace cujit::test
