// A saved binary, which is also what a cache entry holds after its key, loads whole or not at all.

#include <cujit/error.hpp>

#include "compile/binary_data.hpp"
#include "compile/digest.hpp"
#include "compile/wire.hpp"
#include "fuzz/fuzzer.hpp"

namespace {

void load(std::string_view bytes) try {
  const auto binary = cujit::Binary::from_bytes(std::as_bytes(std::span{bytes}));
  require(cujit::Binary::from_bytes(binary.to_bytes()).ptx() == binary.ptx());
  for (const cujit::KernelInfo& kernel : binary.kernels()) binary.find_kernel(kernel.name);
} catch (const cujit::ArgumentError&) {
  return;
}

}  // namespace

void fuzz(std::string_view input) {
  using namespace cujit::detail;
  load(input);

  // No mutation survives the checksum, so also try the same body under a right one.
  constexpr std::size_t mark_and_version = 16;
  constexpr std::size_t header = mark_and_version + sizeof(Digest);
  if (input.size() < header) return;
  const std::string body{input.substr(header)};
  load(std::string{input.substr(0, mark_and_version)} + Writer{}(digest_of_bytes(body)).bytes +
       body);
}
