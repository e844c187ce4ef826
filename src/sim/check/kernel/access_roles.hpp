#pragma once

#include <cstdint>
#include <unordered_map>

#include <bitset>
#include "sim/ir/program.hpp"

namespace cujit::sim::check {

/// What a thread does with the value that an atomic or volatile read gives it.
enum class Role : std::uint8_t {
  blind,  ///< An atomic's result is unused.
  data,
  test,  ///< It may steer a branch.
  poll,  ///< It decides whether a loop reads it again.
  lock,  ///< A compare-and-swap's steers a branch.
};

/// Of a kernel and all that it may call.
class AccessRoles {
 public:
  AccessRoles(const ir::Program& program, std::uint32_t kernel_function);

  /// If not, all roles but `blind` count as `data`.
  [[nodiscard]] bool has_volatile() const { return has_volatile_; }
  [[nodiscard]] bool has(ir::Opcode opcode) const {
    return opcodes_[static_cast<std::size_t>(opcode)];
  }
  [[nodiscard]] bool uses_async_proxy() const {
    return has(ir::Opcode::copy_bulk) || has(ir::Opcode::warpgroup_multiply);
  }
  [[nodiscard]] Role of(std::uint32_t location) const {
    const auto found = roles_.find(location);
    return found != roles_.end() ? found->second : Role::data;
  }

 private:
  void classify(const ir::Function& function);

  bool has_volatile_ = false;
  std::bitset<std::size(ir::opcodes)> opcodes_;
  std::unordered_map<std::uint32_t, Role> roles_;
};

}  // namespace cujit::sim::check
