#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "scenarios/waits.hpp"
#include "sim/request.hpp"

namespace evictsim::scenarios {

/// What requests do on any server, however large.
template <class Number>
struct SureCounts {
  Number reads{};
  Number misses{};        ///< Of keys that were never written, or were deleted or have expired.
  Number fills{};         ///< That follow those.
  Number writes{};        ///< Fills included.
  Number others{};        ///< Commands that are neither reads nor writes.
  Number traced_reads{};  ///< Of keys whose Wait is known.

  void add(const auto& other, Number times) {
    others += static_cast<Number>(other.others) * times;
    reads += static_cast<Number>(other.reads) * times;
    misses += static_cast<Number>(other.misses) * times;
    fills += static_cast<Number>(other.fills) * times;
    writes += static_cast<Number>(other.writes) * times;
    traced_reads += static_cast<Number>(other.traced_reads) * times;
  }
};

template <class Number>
struct Account {
  SureCounts<Number> balance;       ///< What the sample lacks, or has too many of, once it is scaled up.
  sim::ByTag<Number> tagged_reads;  ///< The sample's own, scaled up.

  void add(const auto& other, Number times) {
    balance.add(other.balance, times);
    tagged_reads.add(other.tagged_reads, times);
  }
};

/// A family's keys with a TTL, or those without: on a full server the two fare quite differently.
struct KeyGroup {
  std::size_t family = 0;
  bool has_ttl = false;

  [[nodiscard]] std::size_t number() const { return 2 * family + std::size_t{has_ttl}; }
};

/// An Account for each group in a sample of recorded keys.
///
/// A very hot key falls in the sample or not, and so swings the SureCounts. It is hardly ever evicted, so they are all
/// that it swings unless writes are refused, and they can be counted for every key without simulating any.
class Ledger {
 public:
  /// For a sample of a recording that already has only one key in `thinned`.
  explicit Ledger(std::int64_t thinned) : thinned_{thinned} {}

  [[nodiscard]] Account<std::int64_t>& account_of(KeyGroup group) {
    if (group.number() >= latest_.by_group.size()) latest_.by_group.resize(group.number() + 1);
    return latest_.by_group[group.number()];
  }
  /// All that is in the accounts so far happened by `time`.
  void mark(Instant time);
  void note_waiting(KeyGroup group, Instant at, const Wait& wait);

  /// By the group's number.
  [[nodiscard]] std::vector<Account<double>> accounts_at(Instant time) const;
  /// WaitingReads::misses(), for all the keys that the recording stands for.
  [[nodiscard]] WaitingReads::Misses waiting_misses(KeyGroup group, const sim::Admissions& admissions, Instant from,
                                                    Instant to, double usual_share) const;

 private:
  struct Mark {
    Instant time;
    std::vector<Account<std::int64_t>> by_group;
  };

  std::int64_t thinned_;
  Mark latest_;
  std::vector<Mark> marks_{Mark{}};
  std::int64_t calls_ = 0;
  std::int64_t calls_per_mark_ = 1;
  std::vector<WaitingReads> waiting_;  // By group.
  std::size_t waiting_reads_ = 0;
};

struct PlacedLedger {
  std::shared_ptr<const Ledger> ledger;
  std::size_t first_family = 0;  ///< The run's number for the ledger's first.
};

/// One for each time that the requests were sampled, in that order.
using Ledgers = std::vector<PlacedLedger>;

}  // namespace evictsim::scenarios
