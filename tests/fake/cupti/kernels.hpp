#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

// What a kernel executes follows from a word in its name; README.md has the table.
namespace fake {

/// What one warp adds at one instruction, by SASS metric without the prefix `smsp__sass_`.
using Instruction = std::map<std::string, std::uint64_t>;

inline constexpr std::uint32_t instruction_size = 16;

std::vector<Instruction> instructions_of(std::string_view kernel);

std::uint64_t constant_replays_per_warp(std::string_view kernel);

}  // namespace fake
