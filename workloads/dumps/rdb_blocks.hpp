#pragma once

#include <cstdint>

#include "workloads/dumps/rdb_input.hpp"
#include "workloads/dumps/value_shapes.hpp"

// The compact collections that a dump holds as single strings.
namespace evictsim::workloads {

enum class PackedForm : std::uint8_t { ziplist, listpack };

struct Packed {
  std::uint64_t entries = 0;
  std::uint64_t content_bytes = 0;
};

[[nodiscard]] Packed read_packed(RdbInput& input, PackedForm form);

[[nodiscard]] sim::ValueShape read_integer_set(RdbInput& input);

/// Adds each field and value to `shapes`, and returns how many pairs there are.
[[nodiscard]] std::uint64_t read_zipmap(RdbInput& input, ShapeFitter& shapes);

}  // namespace evictsim::workloads
