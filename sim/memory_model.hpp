#pragma once

#include "sim/request.hpp"
#include "sim/settings.hpp"
#include "sim/versions.hpp"

namespace evictsim::sim {

/// What the allocator hands out, and used_memory counts, for a request of `size`.
[[nodiscard]] Bytes allocated(Allocator allocator, Bytes size);

/// Sizes keys as one server would hold them.
class MemoryModel {
 public:
  MemoryModel(const Version& version, Allocator allocator, const Config& config);

  /// A key written at once, with its value and headers, without its share of the tables.
  [[nodiscard]] Bytes key_bytes(std::uint32_t key_length, const ValueShape& value, bool has_ttl) const;
  /// A main or TTL table that has grown to hold `keys`.
  [[nodiscard]] Bytes table_bytes(std::int64_t keys) const;
  /// A server with no keys and one client.
  [[nodiscard]] Bytes empty_server_bytes() const;
};

}  // namespace evictsim::sim
