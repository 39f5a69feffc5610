#include "workloads/dumps/dump_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace evictsim::workloads {
namespace {

/// Families are judged from the first batch, so it is large; the rest are sized for the processor's cache.
constexpr std::size_t first_dump_batch = 16384;
constexpr std::size_t later_dump_batch = 2048;
constexpr std::size_t most_name_bytes = 4 << 20;

}  // namespace

DumpReader::DumpReader(InputFile file, Keys& keys, KeyIdentities identities)
    : rdb_{std::move(file)}, keys_{keys}, identities_{identities}, unix_time_at_zero_{metadata().saved_at} {
  read_entries();
}

void DumpReader::read_entries() {
  const std::size_t wanted = entries_are_new_ ? first_dump_batch : later_dump_batch;
  names_.clear();
  name_ends_.clear();
  entries_.resize(wanted);
  while (name_ends_.size() < wanted && names_.size() < most_name_bytes &&
         rdb_.next(entries_[name_ends_.size()], names_))
    name_ends_.push_back(names_.size());
  entries_.resize(name_ends_.size());

  name_views_.clear();
  for (std::size_t start = 0; const std::size_t end : name_ends_)
    name_views_.emplace_back(names_.data() + std::exchange(start, end), names_.data() + end);
  keys_.learn(name_views_);

  if (unix_time_at_zero_) return;
  for (const DumpEntry& entry : entries_)
    if (entry.deadline) unix_time_at_zero_ = std::min(*entry.deadline, unix_time_at_zero_.value_or(*entry.deadline));
}

std::span<const sim::StoredKey> DumpReader::next_batch() {
  if (!std::exchange(entries_are_new_, false)) read_entries();
  batch_.resize(entries_.size());
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    DumpEntry& entry = entries_[i];
    entry.key = name_views_[i];
    sim::StoredKey& key = batch_[i];
    if (identities_ == KeyIdentities::wanted) {
      key = keys_.describe(entry.key);
    } else {
      key.key_bytes = static_cast<std::uint16_t>(std::min<std::size_t>(entry.key.size(), sim::max_key_bytes));
      key.family = keys_.family_of(entry.key);
      key.deadline.reset();
    }
    key.value = entry.value;
    key.database = entry.database;
    if (entry.deadline) key.deadline = time_zero + (*entry.deadline - unix_time_at_zero());
    key.idle = entry.idle;
    key.lfu_counter = entry.lfu_counter;
    unmodelled_keys_ += entry.type >= DumpType::stream ? 1 : 0;
  }
  return batch_;
}

std::vector<std::string> DumpReader::notes() const {
  std::vector<std::string> notes;
  if (!metadata().saved_at && unix_time_at_zero_)
    notes.emplace_back("The dump does not say when it was saved, so its clock starts at its first deadline.");
  if (!metadata().checksum_verified) notes.emplace_back("The dump was saved without a checksum.");
  if (metadata().has_trailing_data)
    notes.emplace_back("The file goes on after the dump, as an append-only file does; that part was not read.");
  if (unmodelled_keys_ > 0)
    notes.push_back(fmt::format(
        "Streams, arrays and module values ({} of the keys) are sized from what the file holds.", unmodelled_keys_));
  return notes;
}

}  // namespace evictsim::workloads
