#pragma once

#include <string_view>

#include "../case.hpp"

namespace cujit::differential {

void add_integer_cases(Group& group);
void add_video_cases(Group& group);
void add_logic_cases(Group& group);
void add_compare_cases(Group& group);
void add_float_cases(Group& group);
void add_half_cases(Group& group);
void add_approximate_cases(Group& group);
void add_convert_cases(Group& group);
void add_sm100_cases(Group& group);
void add_memory_cases(Group& group);
void add_atomic_cases(Group& group);
void add_warp_cases(Group& group);
void add_matrix_cases(Group& group);
void add_mma_cases(Group& group);
void add_wgmma_cases(Group& group);
void add_cub_cases(Group& group);
void add_curand_cases(Group& group);
void add_libdevice_cases(Group& group);
void add_language_cases(Group& group);

struct GroupEntry {
  std::string_view name;
  void (*add_cases)(Group&);
};

inline constexpr GroupEntry all_groups[] = {
    {"integer", add_integer_cases},
    {"video", add_video_cases},
    {"logic", add_logic_cases},
    {"compare", add_compare_cases},
    {"float", add_float_cases},
    {"half", add_half_cases},
    {"approximate", add_approximate_cases},
    {"convert", add_convert_cases},
    {"sm100", add_sm100_cases},
    {"memory", add_memory_cases},
    {"atomic", add_atomic_cases},
    {"warp", add_warp_cases},
    {"matrix", add_matrix_cases},
    {"mma", add_mma_cases},
    {"wgmma", add_wgmma_cases},
    {"cub", add_cub_cases},
    {"curand", add_curand_cases},
    {"libdevice", add_libdevice_cases},
    {"language", add_language_cases},
};

}  // namespace cujit::differential
