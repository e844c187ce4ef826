#include "formula.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include <fmt/format.h>

struct Operation {
  std::string_view name;
  int arity;
  std::string_view on_device;
  double (*on_host)(double, double);
};

namespace {

constexpr std::string_view variables = "xyz";

constexpr Operation operations[]{
    {"+", 2, "{} + {}", [](double a, double b) { return a + b; }},
    {"-", 2, "{} - {}", [](double a, double b) { return a - b; }},
    {"*", 2, "{} * {}", [](double a, double b) { return a * b; }},
    {"/", 2, "{} / {}", [](double a, double b) { return a / b; }},
    {"neg", 1, "-{}", [](double a, double) { return -a; }},
    {"pow", 2, "pow({}, {})", [](double a, double b) { return std::pow(a, b); }},
    {"min", 2, "fmin({}, {})", [](double a, double b) { return std::fmin(a, b); }},
    {"max", 2, "fmax({}, {})", [](double a, double b) { return std::fmax(a, b); }},
    {"abs", 1, "fabs({})", [](double a, double) { return std::fabs(a); }},
    {"sqrt", 1, "sqrt({})", [](double a, double) { return std::sqrt(a); }},
    {"exp", 1, "exp({})", [](double a, double) { return std::exp(a); }},
    {"log", 1, "log({})", [](double a, double) { return std::log(a); }},
    {"sin", 1, "sin({})", [](double a, double) { return std::sin(a); }},
    {"cos", 1, "cos({})", [](double a, double) { return std::cos(a); }},
    {"tanh", 1, "tanh({})", [](double a, double) { return std::tanh(a); }},
};

const Operation* find_operation(std::string_view name) {
  const Operation* found = std::ranges::find(operations, name, &Operation::name);
  return found != std::end(operations) ? found : nullptr;
}

}  // namespace

/// Recursive descent. Each rule gives the number of the step that holds its value.
class Formula::Parser {
 public:
  Parser(std::string_view text, std::vector<Step>& steps) : text_{text}, steps_{steps} {}

  std::size_t whole() {
    const std::size_t value = sum();
    if (peek() != '\0') fail("expected an operator");
    return value;
  }

 private:
  std::size_t sum() {
    std::size_t value = product();
    for (std::string_view sign; !(sign = take("+-")).empty();) value = add(sign, value, product());
    return value;
  }

  std::size_t product() {
    std::size_t value = factor();
    for (std::string_view sign; !(sign = take("*/")).empty();) value = add(sign, value, factor());
    return value;
  }

  /// `^` groups from the right, and binds tighter than a minus before it.
  std::size_t factor() {
    if (++depth_ > 200) fail("nested too deeply");
    std::size_t value = take("-").empty() ? atom() : add("neg", factor());
    if (!take("^").empty()) value = add("pow", value, factor());
    --depth_;
    return value;
  }

  std::size_t atom() {
    if (std::isalpha(peek()) != 0) return name();
    if (std::isdigit(peek()) != 0 || peek() == '.') return number();
    if (take("(").empty()) fail("expected a number, a name or '('");
    const std::size_t value = sum();
    require(")");
    return value;
  }

  std::size_t number() {
    double value = 0;
    const auto [end, error] = std::from_chars(&text_[at_], text_.data() + text_.size(), value);
    if (error != std::errc{}) fail("not a number that a double holds");
    at_ = static_cast<std::size_t>(end - text_.data());
    return add({.constant = value});
  }

  std::size_t name() {
    const std::size_t start = at_;
    while (at_ < text_.size() && std::isalnum(static_cast<unsigned char>(text_[at_])) != 0) ++at_;
    const std::string_view word = text_.substr(start, at_ - start);
    if (word.size() == 1 && variables.find(word) < variables.size()) return variables.find(word);
    if (word == "pi") return add({.constant = std::numbers::pi});

    const Operation* function = find_operation(word);
    if (function == nullptr) {
      at_ = start;
      fail(fmt::format("'{}' is not x, y, z, pi or a function", word));
    }
    require("(");
    Step call{function, sum()};
    if (function->arity == 2) {
      require(",");
      call.b = sum();
    }
    require(")");
    return add(call);
  }

  std::size_t add(const Step& step) {
    steps_.push_back(step);
    return steps_.size() - 1;
  }
  std::size_t add(std::string_view name, std::size_t a, std::size_t b = 0) {
    return add({find_operation(name), a, b});
  }

  unsigned char peek() {
    at_ = std::min(text_.find_first_not_of(" \t", at_), text_.size());
    return at_ < text_.size() ? static_cast<unsigned char>(text_[at_]) : '\0';
  }

  /// The next character if it is one of `wanted`, else nothing.
  std::string_view take(std::string_view wanted) {
    return wanted.find(static_cast<char>(peek())) < wanted.size() ? text_.substr(at_++, 1) : "";
  }

  void require(std::string_view wanted) {
    if (take(wanted).empty()) fail(fmt::format("expected '{}'", wanted));
  }

  [[noreturn]] void fail(std::string_view why) const {
    throw std::invalid_argument{
        fmt::format("column {}: {}\n  {}\n  {:>{}}", at_ + 1, why, text_, '^', at_ + 1)};
  }

  std::string_view text_;
  std::vector<Step>& steps_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

Formula::Formula(std::string_view text) { result_ = Parser{text, steps_}.whole(); }

std::string Formula::device_source() const {
  const auto name = [](std::size_t step) {
    return step < variables.size() ? std::string{variables[step]} : fmt::format("t{}", step);
  };
  std::string source = "__device__ double formula(double x, double y, double z) {\n";
  for (std::size_t i = variables.size(); i < steps_.size(); ++i) {
    const auto& [operation, a, b, constant] = steps_[i];
    source += fmt::format("  double {} = {};\n", name(i),
                          operation != nullptr
                              ? fmt::format(fmt::runtime(operation->on_device), name(a), name(b))
                              : fmt::format("{:#}", constant));
  }
  return source + fmt::format("  return {};\n}}\n", name(result_));
}

double Formula::operator()(const std::array<double, 3>& xyz) const {
  std::vector<double> values(steps_.size());
  std::ranges::copy(xyz, values.begin());
  for (std::size_t i = xyz.size(); i < steps_.size(); ++i) {
    const auto& [operation, a, b, constant] = steps_[i];
    values[i] = operation != nullptr ? operation->on_host(values[a], values[b]) : constant;
  }
  return values[result_];
}
