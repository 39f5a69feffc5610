#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "sim/request.hpp"

namespace evictsim::live {

/// Requests carry sizes and no text, so a real server is sent made-up keys and values that it stores in the same way.
class StandIns {
 public:
  /// The shapes that were added to a collection, oldest first. Its members are numbered through them from zero.
  using Additions = std::vector<sim::ValueShape>;

  /// The same text for the same key, and another for any other.
  [[nodiscard]] std::string key(sim::KeyId id, std::size_t length);
  /// What was last written to a hash, set or sorted set, whose members can only be removed by name.
  [[nodiscard]] Additions& additions(sim::KeyId id, int database) { return additions_[{id, database}]; }

  /// A string, an integer, or the value of a hash's field or a list's element.
  [[nodiscard]] static std::string value(const sim::ValueShape& shape);
  /// A hash's field, or a member of a set or sorted set. They differ between keys, or all of their tables would
  /// collide alike and the server's memory would turn on its hash seed.
  [[nodiscard]] static std::string member(sim::KeyId id, const sim::ValueShape& shape, std::int64_t number);
  [[nodiscard]] static std::string score(const sim::ValueShape& shape, std::int64_t number);

 private:
  /// Keys too short to hold their identity are numbered as they come, for each length.
  std::array<boost::unordered_flat_map<sim::KeyId, std::uint64_t>, sizeof(sim::KeyId)> short_keys_;
  boost::unordered_flat_map<std::pair<sim::KeyId, int>, Additions> additions_;
};

}  // namespace evictsim::live
