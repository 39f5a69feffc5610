#pragma once

#include <array>
#include <string_view>

#include "sim/request.hpp"

// The words for a request's parts in scenarios, CSV traces and reports.
namespace evictsim::workloads {

/// By sim::Command.
inline constexpr std::array<std::string_view, sim::command_count> command_names{
    "get", "exists", "set",    "update",  "push",    "pop",     "trim",
    "del", "unlink", "expire", "persist", "flushdb", "flushall"};

/// By sim::ValueType.
inline constexpr std::array<std::string_view, 8> value_type_names{"string", "integer", "small_integer", "hash",
                                                                  "list",   "set",     "integer_set",   "sorted_set"};

}  // namespace evictsim::workloads
