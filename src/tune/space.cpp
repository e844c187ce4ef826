#include "tune/space.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

namespace cujit::detail {
namespace {

constexpr std::size_t most_combinations = 10'000'000;

using Axes = std::vector<const TuneAxis*>;

/// Those that need a compile come first, so that variants which share one are neighbours.
Axes axes_of(const TuneOptions& options) {
  Axes axes;
  for (const auto* list : {&options.defines, &options.template_args, &options.launch_params}) {
    for (const TuneAxis& axis : *list) axes.push_back(&axis);
  }
  return axes;
}

template <class... Values>
void require(bool holds, SourceLocation at, fmt::format_string<Values...> complaint,
             Values&&... values) {
  if (holds) return;
  throw ArgumentError{"cannot tune: " + fmt::format(complaint, std::forward<Values>(values)...),
                      at};
}

void check_settings(const TuneOptions& options, SourceLocation at) {
  require(!options.kernel.empty(), at, ".kernel needs the kernel's name");
  require(options.template_args.empty() || !options.kernel.ends_with('>'), at,
          "{} already has template arguments; list them all in .template_args", options.kernel);
  require(static_cast<bool>(options.config), at,
          ".config needs a function that gives a variant's LaunchConfig");
  require(options.repeats >= 1 && options.repeats <= 10'000, at,
          ".repeats is {}, but must be from 1 to 10000", options.repeats);
  require(!options.budget || options.budget->count() >= 0, at, ".budget must be 0 or more");
  for (const Expect& expect : options.expect) {
    require(expect.tolerance.relative >= 0 && expect.tolerance.absolute >= 0, at,
            "a tolerance must be 0 or more");
  }
}

/// Gives the number of combinations.
std::size_t check_axes(const Axes& axes, const TuneOptions& options, SourceLocation at) {
  std::size_t combinations = std::max<std::size_t>(options.blocks.size(), 1);
  require(std::set(options.blocks.begin(), options.blocks.end()).size() == options.blocks.size(),
          at, ".blocks lists a size twice; a single 16 by 16 block is {{{{16, 16}}}}");
  std::set<std::string_view> names;
  for (const TuneAxis* axis : axes) {
    require(!axis->name.empty(), at, "an axis has no name");
    require(names.insert(axis->name).second, at, "two axes are named {}", axis->name);
    require(!axis->values.empty(), at, "{} has no values", axis->name);
    std::set<std::string_view> texts;
    for (const TuneValue& value : axis->values) {
      require(texts.insert(value.text).second, at, "{} lists {} twice", axis->name, value.text);
    }
    combinations *= axis->values.size();
    require(combinations <= most_combinations, at, "the space has over {} combinations",
            most_combinations);
  }
  for (const TuneAxis& axis : options.defines) {
    require(std::ranges::count(options.compile.defines, axis.name, &Define::name) == 0, at,
            "{} is both an axis and in .compile.defines", axis.name);
  }
  return combinations;
}

/// The first axis changes slowest and the block fastest.
Variant variant_at(std::size_t index, std::size_t combinations, const Axes& axes,
                   const std::vector<Dim3>& blocks) {
  Variant::Values values;
  values.reserve(axes.size());
  for (const TuneAxis* axis : axes) {
    combinations /= axis->values.size();
    values.emplace_back(axis->name, axis->values[index / combinations]);
    index %= combinations;
  }
  return {std::move(values), blocks.empty() ? std::nullopt : std::optional{blocks[index]}};
}

CompileOptions compile_options(const TuneOptions& tuning, const Variant& variant,
                               Arch device_arch) {
  CompileOptions options = tuning.compile;
  if (!options.arch) {
    options.arch = device_arch;
    options.nearest_arch = true;
  }
  for (const TuneAxis& axis : tuning.defines) {
    options.defines.emplace_back(axis.name, variant.text(axis.name));
  }
  std::string arguments;
  for (const TuneAxis& axis : tuning.template_args) arguments += ", " + variant.text(axis.name);
  const std::string name =
      arguments.empty() ? tuning.kernel : fmt::format("{}<{}>", tuning.kernel, arguments.substr(2));
  std::erase(options.kernels, name);
  options.kernels.push_back(name);
  return options;
}

}  // namespace

Space::Space(const TuneOptions& options, Arch device_arch, SourceLocation at) {
  check_settings(options, at);
  const Axes axes = axes_of(options);
  const std::size_t combinations = check_axes(axes, options, at);
  for (std::size_t index = 0; index < combinations; ++index) {
    Variant variant = variant_at(index, combinations, axes, options.blocks);
    if (options.where && !options.where(variant)) continue;
    CompileOptions compile = compile_options(options, variant, device_arch);
    if (builds.empty() || builds.back().options != compile) {
      builds.push_back({std::move(compile), points.size(), points.size()});
    }
    const LaunchConfig config = options.config(variant);
    points.push_back({std::move(variant), config, builds.size() - 1});
    ++builds.back().end;
  }
  require(!points.empty(), at, ".where accepts none of the {} variants", combinations);
}

}  // namespace cujit::detail
