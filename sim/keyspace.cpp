#include "sim/keyspace.hpp"

namespace evictsim::sim {

Keyspace::Keyspace(const Version& version, Allocator allocator, const Config& config, Cpu& cpu, std::size_t spare_slots)
    : host_{.version = &version, .allocator = allocator, .cpu = &cpu},
      spare_slots_{spare_slots},
      list_block_setting_{config.list_max_listpack_size},
      model_{version, allocator, config} {
  databases_.reserve(max_databases);
  open_database(0);
}

void Keyspace::open_database(std::uint8_t number) {
  if (number < databases_.size()) return;
  while (databases_.size() <= number) databases_.push_back({.number = static_cast<std::uint8_t>(databases_.size())});
  for (Database& database : databases_) {
    database.keys.allow_spare_slots(spare_slots_ / databases_.size());
    database.ttls.allow_spare_slots(spare_slots_ / databases_.size());
  }
}

void Keyspace::configure(const Config& config) {
  model_ = MemoryModel{*host_.version, host_.allocator, config};
  if (std::exchange(list_block_setting_, config.list_max_listpack_size) == config.list_max_listpack_size) return;
  // A list's size is worked out from this setting, so the lists already there change with it.
  host_.heap.used -= host_.heap.data();
  for_each([&](Database& /*database*/, const Entry& entry) { host_.heap.used += model_.bytes_of(entry); });
  calendar_.invalidate();
}

void Keyspace::take_over(Keyspace& other) {
  other.open_database(databases_.back().number);
  std::ranges::move(other.databases_, databases_.begin());
  size_ = other.size_;
  host_.heap.used += other.heap().data() - host_.heap.data();
  host_.heap.add_to_tables(other.heap().tables - host_.heap.tables);
  calendar_.invalidate();
}

void Keyspace::change(Database& database, Entry& entry, Entry changed, Deadline deadline) {
  changed.set_has_ttl(deadline != no_deadline);
  changed.set_mark(entry.mark());
  changed.set_place(entry.place());
  const Bytes before = model_.bytes_of(entry);
  const Bytes after = model_.bytes_of(changed);
  TtlEntry* ttl = entry.has_ttl() ? database.ttls.slots().find(entry.hash) : nullptr;
  entry = changed;
  host_.heap.used += after - before;
  if (ttl == nullptr) {
    if (changed.has_ttl()) add_ttl(database, changed.hash, deadline, after);
    return;
  }
  calendar_.add(ttl->deadline(), {-1, before * -1});
  if (!changed.has_ttl()) return database.ttls.erase(*ttl, host_);
  if (deadline != ttl->deadline()) database.ttls.move_to_head(*ttl, host_);
  ttl->set_deadline(deadline);
  database.earliest_deadline = std::min(database.earliest_deadline, deadline);
  calendar_.add(deadline, {1, after});
}

void Keyspace::clear(Database& database) {
  database.keys.slots().for_each([&](const Entry& entry) { host_.heap.used -= model_.bytes_of(entry); });
  size_ -= database.keys.size();
  database.keys.clear(host_);
  database.ttls.clear(host_);
  database.earliest_deadline = no_deadline;
  calendar_.invalidate();
}

void Keyspace::lay_out_as_loaded() {
  for (Database& database : databases_) {
    database.keys.presize(host_);
    database.ttls.presize(host_);
  }
  if (host_.version->presizes_on_load) return;
  Bytes later = host_.heap.data();
  for (Database& database : databases_) {
    if (database.keys.empty()) continue;
    const Bytes own = host_.heap.data() / size_ * database.keys.size();
    later -= own;
    // Setting a TTL looks the key up again, which is a second step.
    const double with_ttl = static_cast<double>(database.ttls.size()) / static_cast<double>(database.keys.size());
    database.keys.grow_as_loaded(1 + with_ttl, own, later, host_);
    database.ttls.grow_as_loaded(1, own, later, host_);
  }
}

DeadKeys Keyspace::dead_at(Instant time, Duration interval) {
  if (!calendar_.has_row(time, interval)) {
    calendar_.restart(time, interval);
    for (Database& database : databases_)
      database.ttls.slots().for_each([&](const TtlEntry& ttl) {
        if (calendar_.covers(ttl.deadline()))
          calendar_.add(ttl.deadline(), {1, model_.bytes_of(*database.keys.slots().find(ttl.hash))});
      });
  }
  return calendar_.dead_at(time);
}

}  // namespace evictsim::sim
