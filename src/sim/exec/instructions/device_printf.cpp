#include "sim/exec/instructions/device_printf.hpp"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <string_view>

#include "sim/exec/program.hpp"

namespace cujit::sim {
namespace {

/// CUDA prints the conversions of any further arguments as they are written.
constexpr int most_arguments = 32;
/// Widths and precisions stop here, so that a kernel cannot ask the host for gigabytes.
constexpr int widest_field = 65536;

class Formatter {
 public:
  Formatter(PrintfMemory& memory, std::string_view format, std::uint64_t arguments)
      : memory_{memory}, rest_{format}, next_argument_{arguments} {}

  Printed run() && {
    while (!rest_.empty()) {
      printed_.text += take_until(rest_.find('%'));
      if (!rest_.empty()) convert();
    }
    return std::move(printed_);
  }

 private:
  std::string_view take_until(std::size_t end) {
    const std::string_view taken = rest_.substr(0, end);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::string_view take_all_of(std::string_view characters) {
    return take_until(rest_.find_first_not_of(characters));
  }
  bool accept(char character) { return rest_.starts_with(character) && !take_until(1).empty(); }

  std::uint64_t argument(unsigned size) {
    ++printed_.arguments;
    next_argument_ = align_up(next_argument_, size) + size;
    return memory_.read(next_argument_ - size, size);
  }

  int field_size() {
    if (accept('*')) return std::clamp(static_cast<int>(argument(4)), -widest_field, widest_field);
    int size = 0;
    for (const char digit : take_all_of("0123456789")) {
      size = std::min(size * 10 + (digit - '0'), widest_field);
    }
    return size;
  }

  /// The host formats one value. `specification` is built here from known characters alone.
  template <class T>
  void append(const std::string& specification, int width, int precision, T value) {
    const int length = std::snprintf(nullptr, 0, specification.c_str(), width, precision, value);
    const std::size_t start = printed_.text.size();
    const auto size = static_cast<std::size_t>(std::max(length, 0));
    printed_.text.resize(start + size);
    std::snprintf(&printed_.text[start], size + 1, specification.c_str(), width, precision, value);
  }

  void convert() {
    const std::string_view whole = rest_;
    accept('%');
    if (printed_.arguments >= most_arguments) {
      accept('%');
      printed_.text += '%';
      return;
    }
    const std::string head = '%' + std::string{take_all_of("-+ #0")} + "*.*";
    const int width = field_size();
    const int precision = accept('.') ? field_size() : -1;
    const std::string_view length = take_all_of("hlzjtL");
    const char conversion = rest_.empty() ? '\0' : take_until(1)[0];
    const auto is_one_of = [&](std::string_view set) { return set.find(conversion) != set.npos; };

    if (conversion == '%') {
      printed_.text += '%';
    } else if (is_one_of("diouxX") && !length.empty() && length[0] != 'h') {
      append(head + "ll" + conversion, width, precision, static_cast<long long>(argument(8)));
    } else if (is_one_of("diouxX")) {
      const char* const narrowing = length.empty() ? "" : length.size() == 1 ? "h" : "hh";
      append(head + narrowing + conversion, width, precision, static_cast<int>(argument(4)));
    } else if (is_one_of("fFeEgGaA")) {
      append(head + conversion, width, precision, std::bit_cast<double>(argument(8)));
    } else if (conversion == 'c') {
      append(head + 'c', width, -1, static_cast<int>(argument(4)));
    } else if (conversion == 'p') {
      append(head + 'p', width, -1, reinterpret_cast<void*>(argument(8)));
    } else if (conversion == 's') {
      const std::uint64_t address = argument(8);
      const std::string text =
          address == 0    ? "(null)"
          : precision < 0 ? read_string(memory_, address)
                          : read_string(memory_, address, static_cast<std::size_t>(precision));
      append(head + 's', width, precision, text.c_str());
    } else {
      printed_.text += whole.substr(0, whole.size() - rest_.size());
    }
  }

  PrintfMemory& memory_;
  std::string_view rest_;
  std::uint64_t next_argument_;
  Printed printed_;
};

}  // namespace

std::string read_string(PrintfMemory& memory, std::uint64_t address, std::size_t most) {
  std::string text;
  while (text.size() < most) {
    const auto character = static_cast<char>(memory.read(address + text.size(), 1));
    if (character == '\0') break;
    text += character;
  }
  return text;
}

Printed format_printf(PrintfMemory& memory, std::uint64_t format, std::uint64_t arguments) {
  const std::string text = read_string(memory, format);
  return Formatter{memory, text, arguments}.run();
}

}  // namespace cujit::sim
