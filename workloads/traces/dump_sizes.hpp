#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "sim/request.hpp"

namespace evictsim::workloads {

/// What a dump says of its keys, for a trace that reads them and gives no size. Takes 24 bytes a key.
class DumpSizes {
 public:
  struct Entry {
    sim::KeyId key{};
    sim::ValueShape value;
    std::int32_t deadline_s = no_deadline;  ///< From time zero, rounded up.
  };
  static constexpr std::int32_t no_deadline = INT32_MAX;

  void add(std::span<const sim::StoredKey> keys);
  /// Call it after the last add and before the first find.
  void index();

  [[nodiscard]] const Entry* find(sim::KeyId key, std::uint8_t database) const;

  /// A key of the same family, always the same for one key; null if the dump has none.
  [[nodiscard]] const Entry* example_for(const sim::Request& request) const;
  /// The longest time left to a key of the family, which is close to the TTL that its keys are given.
  [[nodiscard]] Duration longest_ttl(std::uint16_t family) const;

 private:
  struct Family {
    std::vector<Entry> examples;
    Duration longest_ttl{};
  };

  std::deque<Entry> entries_;  // Grows without holding two copies.
  std::vector<std::uint32_t> starts_;
  std::vector<Family> families_;
};

}  // namespace evictsim::workloads
