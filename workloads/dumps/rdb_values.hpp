#pragma once

#include <cstdint>

#include "workloads/dumps/dump_entry.hpp"
#include "workloads/dumps/rdb_input.hpp"
#include "workloads/dumps/value_shapes.hpp"

namespace evictsim::workloads {

/// Reads a value of the type that `code` names, into the entry's type, elements and value.
void read_rdb_value(RdbInput& input, std::uint8_t code, bool is_valkey, ShapeFitter& shapes, DumpEntry& entry);

/// Steps over what a module wrote, and returns its size.
std::uint64_t skip_module_items(RdbInput& input);

}  // namespace evictsim::workloads
