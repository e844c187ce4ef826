#include "sim/exec/loaded_image.hpp"

#include <algorithm>
#include <cstring>

#include "sim/exec/program.hpp"

namespace cujit::sim {

LoadedImage::LoadedImage(Image image, const Allocate& allocate) : image_{std::move(image)} {
  const Program& program = image_.program();
  std::vector<std::byte*> contents;
  for (const VariableInfo& variable : program.variables) {
    const MemoryRange memory = allocate(variable);
    addresses_.push_back(memory.begin);
    contents.push_back(reinterpret_cast<std::byte*>(memory.begin + memory.shift));
  }

  for (const ir::Symbol& symbol : program.symbols) {
    if (symbol.space != Space::global && symbol.space != Space::constant) continue;
    std::byte* const bytes = contents[symbol.variable];
    std::copy(symbol.initial.begin(), symbol.initial.end(), bytes);
    for (const ir::Symbol::Relocation& relocation : symbol.relocations) {
      const std::uint64_t base =
          relocation.symbol == 0 ? 0 : addresses_[program.symbols[relocation.symbol].variable];
      const std::uint64_t value = (base + relocation.addend) >> relocation.shift;
      std::memcpy(bytes + relocation.offset, &value, relocation.size);
    }
  }
}

}  // namespace cujit::sim
