#include "sim/exec/arithmetic/arithmetic.hpp"

#include "sim/exec/arithmetic/families.hpp"

namespace cujit::sim {

void register_arithmetic(HandlerTable& table) {
  using namespace arithmetic;
  using enum Opcode;
  table.add({add, sub, mul, mad, div, rcp, sqrt, abs, neg, min, max},
            [](const ir::Instruction& step) {
              if (!is_float(step.type)) return choose_integer(step);
              return step.has(ir::approximates) ? choose_approximate(step) : choose_float(step);
            });
  table.add({rsqrt, sin, cos, lg2, ex2, tanh}, choose_approximate);
  register_integer(table);
  register_carry(table);
  register_bits(table);
  register_logic(table);
  register_compare(table);
  register_convert(table);
  register_video(table);
}

}  // namespace cujit::sim
