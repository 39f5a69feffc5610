#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "scenarios/studies/fit/bins.hpp"
#include "scenarios/studies/fit/population.hpp"
#include "sim/memory_model.hpp"

namespace evictsim::scenarios::fitting {

/// Keys of a dump that are fitted together.
struct KeyGroup {
  std::string name;
  std::uint8_t database = 0;
  bool has_ttl = false;
  double keys = 0;
  double bytes = 0;
  double key_bytes = 0;  ///< Like the next two, summed over the keys.
  double element_bytes = 0;
  double field_bytes = 0;
  std::array<double, 8> types{};  ///< Keys by sim::ValueType.

  Bins idle;  ///< Of the live keys, in seconds; the sums are of their memory.
  Bins dead_idle;
  Bins left_at_touch;  ///< How long each live key had left when it was last touched: at most its TTL.
  Bins memory;
  Bins natural_sizes;  ///< In the bins of `memory`: string lengths or element counts.

  void add(const KeyGroup& other);
  /// With the sizes that give its keys their memory.
  [[nodiscard]] workloads::Family family(const sim::MemoryModel& model) const;
};

using SizeBands = std::map<int, KeyGroup>;  ///< By the power of four of a key's memory.
using TtlBands = std::map<int, SizeBands>;  ///< By the power of two of the seconds that it had left when last touched.

/// Sorts a dump's keys by family, database, TTL and size, in memory that does not grow with their number.
class KeyGrouper {
 public:
  /// A key of more than `largest_key` counts as several of that size, so that a sample of keys keeps its memory.
  KeyGrouper(const sim::MemoryModel& model, double largest_key) : model_{model}, largest_key_{largest_key} {}

  void add(std::span<const sim::StoredKey> keys);

  /// The largest groups, and the rest together. TTLs stay apart where a wide gap lies between them, and sizes where
  /// they go with popularity.
  [[nodiscard]] std::vector<KeyGroup> groups(std::span<const std::string> family_names) const;

 private:
  sim::MemoryModel model_;
  double largest_key_;
  std::map<std::tuple<std::uint16_t, std::uint8_t, bool>, TtlBands>
      by_family_;  ///< And by database, and by whether they have a TTL.
};

}  // namespace evictsim::scenarios::fitting
