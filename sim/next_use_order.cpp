#include "sim/next_use_order.hpp"

#include <algorithm>
#include <utility>

namespace evictsim::sim {
namespace {

constexpr std::size_t few_tickets = 1024;

}  // namespace

[[gnu::flatten]] void NextUseOrder::add(KeyAddress key, std::uint32_t next_use) {
  const Ticket ticket{key.hash, next_use, static_cast<std::uint32_t>(key.database)};
  if (next_use < least_far_) {
    near_.push_back(ticket);
  } else if (!newcomer_) {
    newcomer_ = ticket;
  } else {
    far_.push_back(*newcomer_ < ticket ? std::exchange(*newcomer_, ticket) : ticket);
    std::ranges::push_heap(far_, std::less{});
  }
  if (near_.size() + far_.size() >= most_tickets_) sort_out();
}

[[gnu::flatten]] std::optional<KeyAddress> NextUseOrder::pop(std::uint32_t least) {
  if (far_.empty()) sort_out();
  if (far_.empty()) return std::nullopt;
  const bool is_newcomer = newcomer_ && !(*newcomer_ < far_.front());
  const Ticket furthest = is_newcomer ? *newcomer_ : far_.front();
  if (furthest.next_use < least) return std::nullopt;
  if (is_newcomer) {
    newcomer_.reset();
  } else {
    std::ranges::pop_heap(far_, std::less{});
    keyspace_.prefetch_removal(far_.front().key());
    far_.pop_back();
  }
  return furthest.key();
}

[[gnu::noinline]] void NextUseOrder::sort_out() {
  if (newcomer_) near_.push_back(*std::exchange(newcomer_, {}));
  near_.insert(near_.end(), far_.begin(), far_.end());
  keep_if(near_, [&](const Ticket& ticket) { return ticket.next_use >= passed_; });
  if (std::cmp_greater(near_.size(), 4 * keyspace_.size() + few_tickets)) keep_one_ticket_a_key();

  const auto cut = near_.begin() + std::ssize(near_) * 7 / 8;
  std::nth_element(near_.begin(), cut, near_.end());
  least_far_ = near_.empty() ? 0 : cut->next_use;
  far_.assign(cut, near_.end());
  near_.erase(cut, near_.end());
  std::ranges::make_heap(far_, std::less{});
  most_tickets_ = 3 * (near_.size() + far_.size()) + few_tickets;
}

/// Each write adds a ticket, and a removal takes none away.
void NextUseOrder::keep_one_ticket_a_key() {
  const auto key_of = [](const Ticket& ticket) { return std::pair{ticket.database, ticket.hash}; };
  std::ranges::sort(near_, std::greater{}, [&](const Ticket& each) { return std::pair{key_of(each), each.next_use}; });
  near_.erase(std::ranges::unique(near_, {}, key_of).begin(), near_.end());
  std::erase_if(near_, [&](const Ticket& each) {
    return keyspace_.databases()[each.database].keys.slots().find(each.hash) == nullptr;
  });
}

}  // namespace evictsim::sim
