#include "sim/exec/fault.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace cujit::sim {

void Census::add(const std::string& place, std::uint64_t threads) {
  auto found = std::ranges::find(places_, place, &decltype(places_)::value_type::first);
  if (found == places_.end()) found = places_.emplace(found, place, 0);
  found->second += threads;
}

std::string Census::to_string() const {
  constexpr std::size_t most_places = 16;
  std::string text;
  for (std::size_t i = 0; i < std::min(places_.size(), most_places); ++i) {
    const auto& [place, threads] = places_[i];
    const std::size_t verb_end = place.find(' ');
    text += fmt::format("\n  {} {}{}{}", threads, place.substr(0, verb_end),
                        threads == 1 ? "s" : "", place.substr(verb_end));
  }
  if (places_.size() > most_places) text += "\n  and others elsewhere";
  return text;
}

std::string Fault::to_string() const {
  std::string text = fmt::format("{}\n  in {}", message, demangle(kernel));
  if (location.ptx_line == 0) return text;
  return text + fmt::format(", block ({},{},{}), thread ({},{},{})\n  at {}", block.x, block.y,
                            block.z, thread.x, thread.y, thread.z, location.to_string());
}

}  // namespace cujit::sim
