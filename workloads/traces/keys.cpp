#include "workloads/traces/keys.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <boost/crc.hpp>

#include "workloads/traces/family_table.hpp"

namespace evictsim::workloads {

sim::KeyId key_id(std::string_view key) { return sim::KeyId{XXH3_64bits(key.data(), key.size())}; }

std::uint16_t cluster_slot(std::string_view key) {
  if (const std::size_t open = key.find('{'); open != std::string_view::npos) {
    const std::size_t close = key.find('}', open);
    if (close != std::string_view::npos && close > open + 1) key = key.substr(open + 1, close - open - 1);
  }
  boost::crc_xmodem_t crc;
  crc.process_bytes(key.data(), key.size());
  return crc.checksum() % sim::cluster_slots;
}

Keys::Keys(const std::vector<FamilyPattern>& patterns) : table_{std::make_unique<FamilyTable>(patterns)} {}
Keys::~Keys() = default;

void Keys::learn(std::span<const std::string_view> keys) {
  if (table_->learn(keys)) snapshot_.reset();
}

std::uint16_t Keys::family_of(std::string_view key) {
  if (const std::uint16_t family = table_->settle(key); family != FamilyTable::undecided) return family;
  learn({&key, 1});
  return table_->settle(key);
}

sim::StoredKey Keys::describe(std::string_view key) {
  return {.key = key_id(key),
          .key_bytes = static_cast<std::uint16_t>(std::min<std::size_t>(key.size(), sim::max_key_bytes)),
          .family = family_of(key),
          .slot = cluster_slot(key)};
}

std::uint16_t Keys::family_named(std::string_view name) { return table_->number_of(name); }

const std::vector<std::string>& Keys::family_names() const { return table_->names(); }

std::shared_ptr<const FamilyTable> Keys::snapshot() {
  if (!snapshot_) snapshot_ = std::make_shared<const FamilyTable>(*table_);
  return snapshot_;
}

}  // namespace evictsim::workloads
