#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

struct Operation;

/// An arithmetic expression in x, y and z, parsed into steps that each use earlier ones.
class Formula {
 public:
  /// Throws std::invalid_argument, pointing at the column, if the text is no expression.
  explicit Formula(std::string_view text);

  /// A `__device__` function `formula(x, y, z)`. None of the user's text is copied into it.
  std::string device_source() const;

  double operator()(const std::array<double, 3>& xyz) const;

 private:
  class Parser;

  /// The first three steps are the variables; any other without an operation is a constant.
  struct Step {
    const Operation* operation = nullptr;
    std::size_t a = 0;
    std::size_t b = 0;
    double constant = 0;
  };

  std::vector<Step> steps_{3};
  std::size_t result_ = 0;
};
