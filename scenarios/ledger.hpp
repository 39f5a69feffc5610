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

/// An Account for each family in a sample of recorded keys.
///
/// A very hot key falls in the sample or not, and so swings the SureCounts. It is hardly ever evicted, so they are all
/// that it swings unless writes are refused, and they can be counted for every key without simulating any.
class Ledger {
 public:
  /// For a sample of a recording that already has only one key in `thinned`.
  explicit Ledger(std::int64_t thinned) : thinned_{thinned} {}

  [[nodiscard]] Account<std::int64_t>& account_of(std::uint16_t family) {
    if (family >= latest_.by_family.size()) latest_.by_family.resize(family + 1U);
    return latest_.by_family[family];
  }
  /// All that is in the accounts so far happened by `time`.
  void mark(Instant time);
  void note_waiting(const sim::Request& read, const Wait& wait);

  /// By family.
  [[nodiscard]] std::vector<Account<double>> accounts_at(Instant time) const;
  /// WaitingReads::misses(), for all the keys that the recording stands for.
  [[nodiscard]] WaitingReads::Misses waiting_misses(std::size_t family, const sim::Admissions& admissions, Instant from,
                                                    Instant to, double usual_share) const;

 private:
  struct Mark {
    Instant time;
    std::vector<Account<std::int64_t>> by_family;
  };

  std::int64_t thinned_;
  Mark latest_;
  std::vector<Mark> marks_{Mark{}};
  std::int64_t calls_ = 0;
  std::int64_t calls_per_mark_ = 1;
  std::vector<WaitingReads> waiting_;  // By family.
  std::size_t waiting_reads_ = 0;
};

struct PlacedLedger {
  std::shared_ptr<const Ledger> ledger;
  std::size_t first_family = 0;  ///< The run's number for the ledger's first.
};

/// One for each time that the requests were sampled, in that order.
using Ledgers = std::vector<PlacedLedger>;

}  // namespace evictsim::scenarios
