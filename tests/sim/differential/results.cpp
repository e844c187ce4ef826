#include "results.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <span>
#include <sstream>
#include <stdexcept>

namespace cujit::differential {
namespace {

constexpr std::string_view format_line = "cujit differential results, version 1";

bool is_close(const Type& type, std::uint64_t expected, std::uint64_t got, Tolerance tolerance) {
  if (expected == got) return true;
  const double a = type.to_double(expected);
  const double b = type.to_double(got);
  if (!std::isfinite(a) || !std::isfinite(b) || a == b) return false;  // Zeros differ in sign.
  if (std::abs(a - b) <= tolerance.absolute) return true;
  const auto steps = std::max(expected, got) - std::min(expected, got);
  return a != 0 && b != 0 && static_cast<double>(steps) <= tolerance.ulps;
}

bool agrees(const Case& test, std::span<const std::uint64_t> expected,
            std::span<const std::uint64_t> got) {
  if (!test.tolerance) return std::ranges::equal(expected, got);
  for (std::size_t i = 0; i < got.size(); ++i) {
    const Type& type = *test.outputs[i];
    for (int e = 0; e < type.elements; ++e) {
      if (!is_close(type, type.element(expected[i], e), type.element(got[i], e), *test.tolerance)) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace

Words hash_of(const Words& outputs) { return {XXH64(outputs.data(), 8 * outputs.size(), 0)}; }

Results read_results(const std::filesystem::path& file) {
  std::ifstream stream{file};
  std::string line;
  if (!std::getline(stream, line) || line != format_line) {
    throw std::runtime_error(
        fmt::format("{} is missing or does not start with '{}'", file.string(), format_line));
  }
  Results results;
  while (std::getline(stream, line)) {
    if (line.starts_with('#')) continue;
    std::istringstream fields{line};
    std::string name;
    fields >> name >> std::hex;
    Words& words = results[name];
    for (std::uint64_t word = 0; fields >> word;) words.push_back(word);
  }
  return results;
}

void write_results(const std::filesystem::path& file, const Results& results,
                   const std::string& device) {
  std::ofstream stream{file};
  stream << format_line << "\n# " << device << '\n';
  for (const auto& [name, words] : results) {
    stream << fmt::format("{} {:x}\n", name, fmt::join(words, " "));
  }
  if (!stream.flush()) throw std::runtime_error("cannot write " + file.string());
}

std::string describe_mismatch(const Case& test, const Words& expected, const Words& got,
                              std::size_t limit) {
  if (expected.size() == 1) return expected == hash_of(got) ? "" : "the outputs' hash differs";
  if (expected.size() != got.size()) return "the recorded outputs have another shape";

  const auto row = [](const Words& words, std::size_t width, std::size_t thread) {
    return std::span{words}.subspan(thread * width, width);
  };
  const Words operands = make_operands(test.inputs, test.threads);
  std::string examples;
  std::size_t count = 0;
  for (std::size_t thread = 0; thread < test.threads; ++thread) {
    const auto wanted = row(expected, test.outputs.size(), thread);
    const auto found = row(got, test.outputs.size(), thread);
    if (agrees(test, wanted, found) || ++count > limit) continue;
    examples += fmt::format("\n  thread {}: operands {:x}, expected {:x}, got {:x}", thread,
                            fmt::join(row(operands, test.inputs.size(), thread), " "),
                            fmt::join(wanted, " "), fmt::join(found, " "));
  }
  return count == 0 ? "" : fmt::format("{} of {} threads differ{}", count, test.threads, examples);
}

}  // namespace cujit::differential
