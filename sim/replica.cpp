#include "sim/replica.hpp"

namespace evictsim::sim {

Replica::Replica(const Setup& setup, const Config& config, const Keyspace& primary, const Stamps& stamps)
    : lag_{setup.replication.lag},
      gets_deadlines_{setup.version->replicates_deadlines},
      keyspace_{primary},
      stamps_{stamps} {
  keyspace_.host().cpu = &cpu_;
  keyspace_.host().child_running = false;
  keyspace_.heap().limit = no_limit;
  stamps_.freeze(false);
  configure(config);
}

void Replica::configure(const Config& config) {
  keyspace_.configure(config);
  stamps_.configure(config);
}

void Replica::send_write(Instant now, std::uint8_t database, const Entry& entry, Deadline deadline) {
  if (deadline != no_deadline && !gets_deadlines_) deadline = to_deadline(deadline + lag_);
  send(now, Message{.entry = entry, .deadline = deadline, .action = Action::write, .database = database});
}

void Replica::send_delete(Instant now, std::uint8_t database, Hash hash) {
  send(now, Message{.entry = {.hash = hash}, .action = Action::erase, .database = database});
}

void Replica::send_flush(Instant now, std::uint8_t database) {
  send(now, Message{.action = Action::flush, .database = database});
}

void Replica::send(Instant now, Message message) {
  message.arrives = now + lag_;
  on_the_way_.push_back(message);
  keyspace_.open_database(message.database);
  keyspace_.databases()[message.database].keys.slots().prefetch<2>(message.entry.hash);
  keyspace_at(now);
}

Keyspace& Replica::keyspace_at(Instant now) {
  for (; !on_the_way_.empty() && on_the_way_.front().arrives <= now; on_the_way_.pop_front())
    apply(on_the_way_.front());
  return keyspace_;
}

void Replica::apply(const Message& message) {
  Database& database = keyspace_.databases()[message.database];
  if (message.action == Action::flush) return keyspace_.clear(database);
  Entry* held = keyspace_.find(database, message.entry.hash);
  if (message.action == Action::erase) {
    if (held != nullptr) keyspace_.erase(database, *held);
    return;
  }
  stamps_.set_clock(message.arrives);
  Entry entry = message.entry;
  if (held == nullptr) {
    stamps_.stamp_new(entry);
    keyspace_.insert(database, entry, message.deadline);
    return;
  }
  entry.stamp = held->stamp;
  stamps_.touch(entry);
  stamps_.note_write(entry);
  keyspace_.change(database, *held, entry, message.deadline);
}

bool Replica::read(Instant now, std::uint8_t database, Hash hash, bool touches) {
  keyspace_at(now).open_database(database);
  Database& keys = keyspace_.databases()[database];
  Entry* entry = keyspace_.find(keys, hash);
  if (entry == nullptr || now >= moment_of_death(keys.deadline_of(*entry))) return false;
  stamps_.set_clock(now);
  if (touches) stamps_.touch(*entry);
  return true;
}

}  // namespace evictsim::sim
