#include "sim/exact_order.hpp"

#include <algorithm>
#include <limits>

namespace evictsim::sim {

ExactOrder::ExactOrder(Ranking ranking, Keyspace& keyspace, const Stamps& stamps)
    : by_next_use_{ranking == Ranking::belady}, keyspace_{keyspace} {
  constexpr std::size_t spare_slots = 250'000;
  current_.allow_spare_slots(spare_slots);
  std::vector<std::pair<Duration, KeyAddress>> resident;
  keyspace.for_each([&](const Database& database, const Entry& entry) {
    resident.emplace_back(stamps.idle(entry), KeyAddress{entry.hash, database.number});
  });
  // Keys that came in the order of their hashes would all crowd into the start of a table that is still small.
  std::ranges::sort(resident, std::greater{},
                    [](const auto& each) { return std::pair{each.first, scramble(identity(each.second))}; });
  for (const auto& [idle, key] : resident) use(key, std::numeric_limits<std::uint32_t>::max());
}

void ExactOrder::use(KeyAddress key, std::uint32_t next_use) {
  const Ticket ticket{identity(key), by_next_use_ ? next_use : ++issued_, key.database};
  if (Ticket* earlier = current_.find(ticket.hash))
    earlier->rank = ticket.rank;
  else
    current_.insert(ticket);
  if (ticket.rank < least_ticketed_) return;
  tickets_.push_back(ticket);
  if (by_next_use_) std::push_heap(tickets_.begin(), tickets_.end());
  if (tickets_.size() >= most_tickets_) renew_tickets();
}

void ExactOrder::forget(KeyAddress key) {
  if (Ticket* ticket = current_.find(identity(key))) current_.erase(*ticket);
}

std::optional<KeyAddress> ExactOrder::pop() {
  while (current_.size() > 0) {
    if (taken_ == tickets_.size()) renew_tickets();
    if (const Ticket ticket = take_first(); !is_void(ticket))
      return KeyAddress{identity({ticket.hash, ticket.database}), ticket.database};
  }
  return std::nullopt;
}

ExactOrder::Ticket ExactOrder::take_first() {
  constexpr std::size_t queue_lead = 16;
  const Ticket first = tickets_[taken_];
  if (by_next_use_) {
    std::pop_heap(tickets_.begin(), tickets_.end());
    tickets_.pop_back();
  } else if (++taken_ + queue_lead < tickets_.size()) {
    const Ticket& coming = tickets_[taken_ + queue_lead];
    current_.prefetch<2>(coming.hash);
    const Database& database = keyspace_.databases()[coming.database];
    database.keys.slots().prefetch<2>(identity({coming.hash, coming.database}));
    database.ttls.slots().prefetch<2>(identity({coming.hash, coming.database}));
  }
  return first;
}

bool ExactOrder::is_void(const Ticket& ticket) const {
  const Ticket* current = current_.find(ticket.hash);
  return current == nullptr || current->rank != ticket.rank;
}

void ExactOrder::renew_tickets() {
  constexpr std::size_t few = 1024;
  if (!by_next_use_) {
    tickets_.erase(tickets_.begin(), tickets_.begin() + static_cast<std::ptrdiff_t>(std::exchange(taken_, 0)));
    if (tickets_.size() > 3 * current_.size())
      std::erase_if(tickets_, [&](const Ticket& each) { return is_void(each); });
    most_tickets_ = tickets_.size() + current_.size() + few;
    return;
  }
  // Most keys are read again long before their turn could come, so only the furthest eighth are kept in order.
  tickets_.clear();
  current_.for_each([&](const Ticket& ticket) { tickets_.push_back(ticket); });
  const auto cut = tickets_.begin() + std::ssize(tickets_) * 7 / 8;
  std::nth_element(tickets_.begin(), cut, tickets_.end());
  least_ticketed_ = cut->rank;
  std::erase_if(tickets_, [&](const Ticket& each) { return each.rank < least_ticketed_; });
  std::make_heap(tickets_.begin(), tickets_.end());
  most_tickets_ = tickets_.size() + 2 * current_.size() + few;
}

}  // namespace evictsim::sim
