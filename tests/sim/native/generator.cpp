#include "sim/native/generator.hpp"

#include <fmt/format.h>

#include <array>
#include <random>
#include <string_view>
#include <vector>

namespace cujit::sim::testing {
namespace {

// In these, W, X and P are a word, a wide and a predicate to read, and the lower case one to set.
// C is a small constant, and [a|b] is either.
constexpr std::string_view index_arithmetic[] = {
    "add.s32 w, W, [W|C]",
    "sub.s32 w, W, [W|C]",
    "mul.lo.s32 w, W, [%n|C]",
    "mad.lo.s32 w, W, [%n|C], W",
    "shl.b32 w, W, [1|2|4|5]",
    "shr.[u32|s32] w, W, [1|3|4|5]",
    "[and|or|xor].b32 w, W, [1|7|15|31|-16|-32|W]",
    "neg.s32 w, W",
    "selp.b32 w, W, W, P",
    "mov.u32 w, [%tid.x|%tid.y|%tid.z|%ctaid.x|%ntid.x|%laneid|%warpid|%lanemask_lt|%smid]",
    "setp.[lt|ge|eq|ne].[s32|u32] p, W, [W|C]",
    "mul.wide.[s32|u32] x, W, [C|%n]",
    "cvt.[s64.s32|u64.u32] x, W",
    "cvt.u32.u64 w, X",
    "[add|sub].s64 x, X, X",
    "shl.b64 x, X, 2",
    "[and|or|xor].pred p, P, P"};

constexpr std::string_view other_arithmetic[] = {
    "[div|rem|min|max|mul.hi].[s32|u32] w, W, [W|C]",
    "[div|rem|mul.hi|mul.lo].[s64|u64] x, X, X",
    "[popc|clz|brev|not].b32 w, W",
    "bfe.[s32|u32] w, W, [W|C], [W|C]",
    "bfi.b32 w, W, W, C, [W|C]",
    "prmt.b32 w, W, W, [W|0x5410]",
    "shf.[l|r].[wrap|clamp].b32 w, W, W, W",
    "lop3.b32 w, W, W, W, [0x96|0xe8|0x1b]",
    "[shl.b32|shr.s32|shr.u32] w, W, W",
    "cvt.[s32.s8|u32.u16|rn.f32.s32|rn.f32.u32|rzi.s32.f32|rni.u32.f32] w, W",
    "[add|sub|mul|min|max|div.rn|div.approx|add.rz|mul.rp][|.ftz].f32 w, W, W",
    "fma.[rn|rm][|.ftz].f32 w, W, W, W",
    "[neg|abs|sqrt.rn|rsqrt.approx|ex2.approx|cvt.sat.f32|cvt.rmi.f32].f32 w, W",
    "setp.[lt|geu|eq|nan].f32 p, W, W",
    "[add|sub|mul|div.rn|min].f64 x, X, X",
    "fma.rn.f64 x, X, X, X",
    "cvt.[f64.f32|rn.f64.s32] x, W",
    "cvt.[rn.f32.f64|rzi.s32.f64] w, X",
    "cvt.rn.[f16x2|bf16x2].f32 w, W, W",
    "mov.b64 x, {W, W}",
    "mov.b64 {w, w}, X",
    "add.cc.u32 w, W, W; addc.u32 w, W, W",
    "mov.b32 w, [0x7fc00001|0xff800000|0x3f800000|0x80000000|0x7fffffff|1]",
    "activemask.b32 w"};

constexpr std::string_view warp_operations[] = {
    "activemask.b32 %m; shfl.sync.[down|bfly|idx].b32 w, W, [C|W], [31|0x101f], %m",
    "activemask.b32 %m; shfl.sync.up.b32 w, W, C, 0, %m",
    "shfl.sync.bfly.b32 w, W, 1, 31, -1",
    "activemask.b32 %m; vote.sync.ballot.b32 w, P, %m",
    "activemask.b32 %m; vote.sync.[all|any|uni].pred p, P, %m",
    "activemask.b32 %m; redux.sync.add.u32 w, W, %m"};

class Generator {
 public:
  explicit Generator(unsigned seed) : random_{seed} {}

  std::string run() {
    for (const char* setup :
         {"mov.u32 w, %tid.x", "mov.u32 w, %tid.y", "mov.u32 w, %ctaid.x", "mov.u32 w, %n",
          "cvt.u64.u32 x, W", "setp.lt.u32 p, W, C", "setp.lt.u32 p, %n, C"}) {
      emit(setup);
    }
    for (unsigned i = 0; i < variables; ++i) emit(fmt::format("mov.b32 %v{}, W", i));
    for (unsigned i = 0; i < variables; ++i) names_[0].push_back(fmt::format("%v{}", i));
    body(0, 40, true);
    emit("mov.u32 %m, %tid.x; mad.wide.u32 %a, %m, 4, %memory");
    for (unsigned i = 0; i < variables; ++i)
      emit(fmt::format("st.global.b32 <%a+{}>, %v{}", 4096 * i, i));
    return R"(.version 8.7
.target sm_90
.address_size 64
.func (.reg .b32 %out) odd(.reg .b32 %in) {
  .reg .pred %p; and.b32 %out, %in, 3;
  again: add.u32 %in, %in, %out; sub.s32 %out, %out, 1; setp.gt.s32 %p, %out, 0; @%p bra again;
  mov.b32 %out, %in;
}
.entry k(.param .u64 memory, .param .u32 n) {
.reg .b32 %n, %m, %s, %v<4>, %w<999>; .reg .b64 %memory, %a, %x<999>; .reg .pred %p<999>;
.shared .align 16 .b32 tile[2048]; .local .align 16 .b32 own[16];
ld.param.u64 %memory, [memory]; ld.param.u32 %n, [n];
)" + text_ +
           "}\n";
  }

 private:
  static constexpr unsigned variables = 4;

  unsigned below(std::size_t count) { return static_cast<unsigned>(random_() % count); }

  /// Recent ones more often, so that chains form.
  const std::string& any_of(const std::vector<std::string>& names) {
    return names[names.size() - 1 - std::min(below(names.size()), below(names.size()))];
  }

  std::string with_choices_made(std::string_view pattern) {
    std::string text{pattern};
    for (std::size_t open = 0; (open = text.find('[')) != std::string::npos;) {
      const std::size_t close = text.find(']', open);
      std::vector<std::string> choices(1);
      for (const char c : text.substr(open + 1, close - open - 1))
        c == '|' ? void(choices.emplace_back()) : choices.back().push_back(c);
      text.replace(open, close - open + 1, choices[below(choices.size())]);
    }
    return text;
  }

  /// `<` and `>` stand for the brackets of an address.
  void emit(std::string_view pattern) {
    const std::string text = with_choices_made(pattern) + ";";
    std::vector<std::pair<std::size_t, std::string>> made;
    for (std::size_t i = 0; i < text.size(); ++i) {
      const bool is_alone = i > 0 &&
                            std::string_view{" {(@!"}.find(text[i - 1]) != std::string_view::npos &&
                            std::string_view{",;}) "}.find(text[i + 1]) != std::string_view::npos;
      const std::size_t kind =
          is_alone ? std::string_view{"wxpWXPC"}.find(text[i]) : std::string_view::npos;
      if (kind < 3) {
        text_ += made.emplace_back(kind, fmt::format("%{}{}", text[i], made_[kind]++)).second;
      } else if (kind < 6) {
        text_ += any_of(names_[kind - 3]);
      } else {
        text_ += kind == 6 ? std::to_string(below(40))
                           : std::string(1, text[i] == '<'   ? '['
                                            : text[i] == '>' ? ']'
                                                             : text[i]);
      }
    }
    text_ += '\n';
    for (auto& [kind, name] : made) names_[kind].push_back(std::move(name));
  }

  /// An index that is usually in bounds, and keeps its pattern if it has one.
  std::string index(unsigned limit) {
    const unsigned kind = below(limit < 100 ? 2 : 40);
    if (kind % 4 < 2) emit(fmt::format("and.b32 w, W, {}", limit / 2 - 1));
    if (kind % 4 == 2)
      emit("mov.u32 w, %tid.x"),
          emit(fmt::format("mad.lo.s32 w, {}, [1|1|2|3|%n], [C|%n]", names_[0].back()));
    if (kind % 4 == 3) {
      emit("mov.u32 w, %tid.x; mov.u32 w, %tid.y");
      emit(fmt::format("mad.lo.s32 w, {}, [%n|16|33], {}", names_[0].back(), names_[0].end()[-2]));
    }
    if (below(150) == 0) emit("sub.s32 w, W, [1|0x7fffffff]");
    return names_[0].back();
  }

  void access() {
    constexpr std::array<std::pair<const char*, unsigned>, 8> types{{{"b32", 4},
                                                                     {"b32", 4},
                                                                     {"b32", 4},
                                                                     {"u8", 1},
                                                                     {"s16", 2},
                                                                     {"b64", 8},
                                                                     {"v2.b32", 8},
                                                                     {"v4.b32", 16}}};
    const auto [type, size] = types[below(types.size())];
    const unsigned space = below(7);
    const std::string at = index(space == 6 ? 4 : space >= 4 ? 512 : 4096);
    if (space < 4) {
      emit(fmt::format("mul.wide.[s32|u32] %x{0}, {1}, {2}; add.s64 %x{3}, %memory, %x{0}",
                       made_[1], at, size, made_[1] + 1));
    } else {
      emit(fmt::format("mov.u32 %w{0}, {1}; mad.lo.s32 %w{2}, {3}, {4}, %w{0}", made_[0],
                       space == 6 ? "own" : "tile", made_[0] + 1, at, size));
    }
    const std::size_t kind = space < 4 ? 1 : 0;
    const std::string address =
        fmt::format("<%{}{}+{}>", "wx"[kind], (made_[kind] += 2) - 1, size * below(2));
    const char* name = space == 0 ? "" : space < 4 ? ".global" : space < 6 ? ".shared" : ".local";
    const std::string_view kept = type;
    const bool stores = below(2) == 0;
    const char* value = kept == "b64"      ? (stores ? "X" : "x")
                        : kept == "v2.b32" ? (stores ? "{W, W}" : "{w, w}")
                        : kept == "v4.b32" ? (stores ? "{W, W, W, W}" : "{w, w, w, w}")
                        : stores           ? "W"
                                           : "w";
    if (size == 4 && space != 6 && below(6) == 0)
      return emit(fmt::format("atom{}.[add.u32|add.f32|max.s32|exch.b32] w, {}, W", name, address));
    if (size == 4 && !stores && space != 6 && below(3) == 0) {
      for (unsigned field = 0, fields = 2 + below(3); field < fields; ++field) {
        emit(fmt::format("ld{}.b32 w, <%{}{}+{}>", name, "wx"[kind],
                         made_[kind] - 1 - (kind == 0 ? field : 0), 4 * (field ^ 1U)));
      }
      return;
    }
    if (size == 4 && !stores && below(4) == 0)
      return emit(fmt::format(" @P ld{}.b32 %v{}, {}", name, below(variables), address));
    emit(stores ? fmt::format("[| @P ]st{}.{} {}, {}", name, type, address, value)
                : fmt::format("ld{}.{} {}, {}", name, type, value, address));
  }

  /// What it sets is out of scope afterwards, but for the variables.
  void nested(unsigned depth, bool is_converged) {
    const std::array outer = names_;
    body(depth + 1, 2 + below(7), is_converged);
    names_ = outer;
  }

  void loop(unsigned depth, bool is_converged) {
    const unsigned label = labels_++;
    const bool is_uniform = below(2) == 0;
    // Now and then for longer than a warp's turn.
    emit(depth == 0 && below(8) == 0 ? "add.u32 w, %n, 2100"
         : is_uniform                ? "and.b32 w, %n, 3"
                                     : "and.b32 w, W, 3");
    const std::string counter = names_[0].back();
    text_ += fmt::format("top{}:\n", label);
    if (!is_uniform && below(2) == 0) emit(fmt::format(" @P bra out{}", label));
    nested(depth + 1, is_converged && is_uniform);
    emit(fmt::format("sub.s32 {0}, {0}, 1; setp.gt.s32 %p998, {0}, 0; @%p998 bra top{1}", counter,
                     label));
    text_ += fmt::format("out{}:\n", label);
  }

  void choice(unsigned depth) {
    const unsigned label = labels_++;
    emit(fmt::format(" @P bra else{}", label));
    nested(depth, false);
    const bool has_else = below(2) == 0;
    text_ += fmt::format("{}else{}:\n", has_else ? fmt::format("bra end{};\n", label) : "", label);
    if (has_else) nested(depth, false);
    text_ += fmt::format("end{}:\n", label);
  }

  void body(unsigned depth, unsigned statements, bool is_converged) {
    for (; statements > 0 && made_[0] < 900 && made_[1] < 900; --statements) {
      const unsigned kind = below(depth < 3 ? 100 : 88);
      if (kind < 30) {
        emit(index_arithmetic[below(std::size(index_arithmetic))]);
      } else if (kind < 48) {
        emit(other_arithmetic[below(std::size(other_arithmetic))]);
      } else if (kind < 64) {
        access();
      } else if (kind < 78) {
        emit(fmt::format("[|| @P ][add.s32|xor.b32|add.f32] %v{0}, %v{0}, [W|%n]",
                         below(variables)));
      } else if (kind < 82) {
        emit(warp_operations[below(std::size(warp_operations))]);
      } else if (kind < 86) {
        emit(is_converged || below(8) == 0
                 ? "[bar.sync 0|bar.sync 0|bar.sync 1|bar.red.popc.u32 w, 0, P]"
                 : "membar.cta");
      } else if (kind < 88) {
        emit("[call (w), odd, (W)|call (w), odd, (W)| @P exit]");
      } else {
        kind < 94 ? choice(depth) : loop(depth, is_converged);
      }
    }
  }

  std::mt19937 random_;
  std::string text_;
  std::array<std::vector<std::string>, 3> names_;  // Words, wides and predicates that are in scope.
  std::array<unsigned, 3> made_{};
  unsigned labels_ = 0;
};

}  // namespace

std::string generate_ptx(unsigned seed) { return Generator{seed}.run(); }

}  // namespace cujit::sim::testing
