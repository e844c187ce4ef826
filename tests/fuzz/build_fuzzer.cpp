// What `cujit build` and the watch on compilers read: response files, nvcc's arguments, and the
// record of a CUBIN's origin.

#include "fuzz/fuzzer.hpp"
#include "sim/builder/nvcc_request.hpp"
#include "sim/origin/digest.hpp"
#include "sim/origin/origin.hpp"

void fuzz(std::string_view input) {
  using namespace cujit::sim;
  const Words words = split_words(input);
  require(split_words(join_words(words)) == words);
  // With no slash, an options file can be none of the machine's.
  if (input.find('/') == std::string_view::npos && !words.empty())
    static_cast<void>(builder::NvccRequest{words});

  if (const auto target = Target::of_ptx(input)) require(Target::parse(target->name()) == target);
  const std::string empty = Origin{}.serialise();
  const std::string heading = empty.substr(0, empty.find(hex_digest("")));
  if (const auto origin =
          Origin::deserialise(heading + hex_digest(input) + '\n' + std::string{input})) {
    const auto again = Origin::deserialise(origin->serialise());
    require(again && again->serialise() == origin->serialise());
    static_cast<void>(origin->variant_for(90));
  }
}
