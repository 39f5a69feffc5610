#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "workloads/traces/keys.hpp"

namespace evictsim::workloads {

inline constexpr std::string_view catch_all_family = "other";

/// The patterns, and the verdict on each prefix seen so far. docs/traces.md gives the rules.
class FamilyTable {
 public:
  static constexpr std::uint16_t undecided = 0xFFFF;

  explicit FamilyTable(const std::vector<FamilyPattern>& patterns);

  struct Match {
    std::uint16_t family = undecided;
    std::size_t deciding_bytes = 0;  ///< Every longer key that starts with these bytes matches alike. Zero if unknown.
  };
  [[nodiscard]] Match match(std::string_view key) const;
  [[nodiscard]] std::uint16_t find(std::string_view key) const { return match(key).family; }

  /// Like find, but a key whose word is still short of keys counts as "other". That may change, so only the thread
  /// that learns may ask.
  [[nodiscard]] std::uint16_t settle(std::string_view key) const;

  /// Afterwards each of the keys can be settled. Returns whether any was new.
  bool learn(std::span<const std::string_view> keys);

  std::uint16_t number_of(std::string_view name);
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  struct Verdict {
    std::uint16_t family = undecided;
    bool is_namespace = false;  ///< Longer prefixes may have families of their own.
  };
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  [[nodiscard]] bool is_waiting(std::string_view key) const;
  [[nodiscard]] bool has_enough_keys(std::string_view word, std::span<const std::string_view> new_keys);
  bool split(const std::vector<std::string_view>& keys, std::string_view prefix, int depth);

  std::vector<std::pair<std::string, std::uint16_t>> globs_;
  boost::unordered_flat_map<std::string, Verdict, TextHash, std::equal_to<>> prefixes_;
  /// The words that too few keys have had so far, with those keys.
  boost::unordered_flat_map<std::string, std::vector<sim::KeyId>, TextHash, std::equal_to<>> waiting_;
  std::vector<std::string> names_;
  std::uint16_t other_ = undecided;
  bool closed_ = false;  ///< Keys start with identifiers here, so no new word is trusted.
};

}  // namespace evictsim::workloads
