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

std::shared_ptr<std::uint64_t[]> LoadedImage::borrow_symbols() const {
  std::unique_ptr<std::uint64_t[]> table;
  if (const std::lock_guard lock{tables_->mutex}; !tables_->spare.empty()) {
    table = std::move(tables_->spare.back());
    tables_->spare.pop_back();
  }
  if (!table) {
    const std::vector<ir::Symbol>& symbols = image_.program().symbols;
    table = std::make_unique<std::uint64_t[]>(symbols.size());
    for (std::size_t i = 1; i < symbols.size(); ++i) {
      if (symbols[i].space != Space::shared) table[i] = addresses_[symbols[i].variable];
    }
  }
  return {table.release(), [tables = tables_](std::uint64_t* used) {
            const std::lock_guard lock{tables->mutex};
            tables->spare.emplace_back(used);
          }};
}

}  // namespace cujit::sim
