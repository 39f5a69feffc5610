#include "workloads/traces/dump_sizes.hpp"

#include <algorithm>
#include <numeric>

#include "sim/random.hpp"
#include "workloads/traces/keys.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t dump_examples_per_family = 64;
constexpr std::size_t dump_keys_per_range = 8;

}  // namespace

void DumpSizes::add(std::span<const sim::StoredKey> keys) {
  for (const sim::StoredKey& key : keys) {
    if (key.family >= families_.size()) families_.resize(key.family + 1);
    Family& family = families_[key.family];
    Entry entry{.key = key_in_database(key.key, key.database), .value = key.value};
    if (key.deadline) {
      const Duration left = *key.deadline - time_zero;
      entry.deadline_s = static_cast<std::int32_t>(
          std::clamp<std::int64_t>(std::chrono::ceil<std::chrono::seconds>(left).count(), -1, no_deadline - 1));
      family.longest_ttl = std::max(family.longest_ttl, left);
    }
    // A dump is in hash order, so its first keys are a fair sample.
    if (family.examples.size() < dump_examples_per_family) family.examples.push_back(entry);
    entries_.push_back(entry);
  }
}

void DumpSizes::index() {
  if (!starts_.empty()) return;
  std::ranges::sort(entries_, {}, &Entry::key);
  const std::size_t ranges = entries_.size() / dump_keys_per_range + 1;
  starts_.resize(ranges + 1);
  for (const Entry& entry : entries_) ++starts_[sim::scale_to(static_cast<std::uint64_t>(entry.key), ranges) + 1];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
}

const DumpSizes::Entry* DumpSizes::find(sim::KeyId key, std::uint8_t database) const {
  key = key_in_database(key, database);
  const std::size_t range = sim::scale_to(static_cast<std::uint64_t>(key), starts_.size() - 1);
  for (std::size_t i = starts_[range]; i < starts_[range + 1]; ++i)
    if (entries_[i].key == key) return &entries_[i];
  return nullptr;
}

const DumpSizes::Entry* DumpSizes::example_for(const sim::Request& request) const {
  if (request.family >= families_.size() || families_[request.family].examples.empty()) return nullptr;
  const std::vector<Entry>& examples = families_[request.family].examples;
  return &examples[sim::scale_to(hash_in_database(request), examples.size())];
}

Duration DumpSizes::longest_ttl(std::uint16_t family) const {
  return family < families_.size() ? families_[family].longest_ttl : Duration{};
}

}  // namespace evictsim::workloads
