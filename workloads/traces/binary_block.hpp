#pragma once

#include <string_view>
#include <vector>

#include "workloads/traces/binary_layout.hpp"
#include "workloads/traces/trace_reader.hpp"

// The rows in one block of a converted trace. Whatever its bytes are, no value passes the model's limits.
namespace evictsim::workloads {

struct BlockPayload {
  std::string_view bytes;  ///< Eight more may be loaded after them.
  std::string_view file;
  std::uint64_t number = 0;
  std::size_t families = 0;  ///< Named before it.

  /// Throws InputError, for a damaged block, unless `holds`.
  void require(bool holds) const;
};

void decode_stored_keys(const BlockPayload& payload, std::vector<sim::StoredKey>& keys);

/// `kinds` is room to work in.
void decode_requests(const BlockPayload& payload, bool needs_slots, std::vector<sim::Request>& kinds,
                     std::vector<sim::Request>& requests);

}  // namespace evictsim::workloads
