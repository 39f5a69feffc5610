#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/random.hpp"
#include "sim/request.hpp"

namespace evictsim::workloads {

[[nodiscard]] sim::KeyId key_id(std::string_view key);

/// One number for a key and its database, evenly spread.
[[nodiscard]] inline sim::KeyId key_in_database(sim::KeyId key, std::uint8_t database) {
  return sim::KeyId{sim::scramble(static_cast<std::uint64_t>(key) + (std::uint64_t{database} << 56))};
}

/// The same as a well-mixed number, for a request or a stored key.
template <class Item>
[[nodiscard]] std::uint64_t hash_in_database(const Item& item) {
  return static_cast<std::uint64_t>(key_in_database(item.key, item.database));
}

/// CRC16 of the key, or of its {hash tag}, as keyHashSlot computes it.
[[nodiscard]] std::uint16_t cluster_slot(std::string_view key);

/// Keys that match a glob, with `*` and `?`, form the named family.
struct FamilyPattern {
  std::string name;
  std::string glob;
};

class FamilyTable;

/// Sorts recorded keys into families. A dump and its trace share one, so that their families match.
///
/// A key belongs to the first pattern that it matches, else to the family of its prefix, else to "other". A prefix is
/// made only of words that the keys show not to be identifiers, and is never a whole key.
class Keys {
 public:
  explicit Keys(const std::vector<FamilyPattern>& patterns = {});
  Keys(const Keys&) = delete;
  Keys& operator=(const Keys&) = delete;
  ~Keys();

  /// Judges the prefixes that are new among these keys. The more keys at once, the better the judgement: pass each
  /// batch of a few thousand before describing them.
  void learn(std::span<const std::string_view> keys);

  [[nodiscard]] std::uint16_t family_of(std::string_view key);
  /// Fills in `key`, `key_bytes` (at most sim::max_key_bytes), `family` and `slot`.
  [[nodiscard]] sim::StoredKey describe(std::string_view key);

  /// For input that names its own families. Adds the family if it is new.
  [[nodiscard]] std::uint16_t family_named(std::string_view name);
  /// By family number.
  [[nodiscard]] const std::vector<std::string>& family_names() const;

  /// The judgements so far, for other threads.
  [[nodiscard]] std::shared_ptr<const FamilyTable> snapshot();

 private:
  std::unique_ptr<FamilyTable> table_;
  std::shared_ptr<const FamilyTable> snapshot_;
};

}  // namespace evictsim::workloads
