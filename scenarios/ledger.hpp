#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "sim/outcome.hpp"
#include "sim/setup.hpp"

namespace evictsim::scenarios {

/// What requests do on any server, however large, and how many of them are hot.
template <class Number>
struct SureCounts {
  Number reads{};
  Number misses{};     ///< Of keys that were never written, or were deleted or have expired.
  Number fills{};      ///< That follow those.
  Number writes{};     ///< Fills included.
  Number others{};     ///< Commands that are neither reads nor writes.
  Number hot_reads{};  ///< Of the sample alone, scaled up, and without the sure misses. See sim::Heat.
  Number hottest_reads{};

  void add(const auto& other, Number times) {
    others += static_cast<Number>(other.others) * times;
    reads += static_cast<Number>(other.reads) * times;
    misses += static_cast<Number>(other.misses) * times;
    fills += static_cast<Number>(other.fills) * times;
    writes += static_cast<Number>(other.writes) * times;
    hot_reads += static_cast<Number>(other.hot_reads) * times;
    hottest_reads += static_cast<Number>(other.hottest_reads) * times;
  }
};

/// The SureCounts that a sample of recorded keys lacks, or has too many of, once it is scaled up.
///
/// A very hot key falls in the sample or not, and so swings them. It is hardly ever evicted, so they are all that it
/// swings unless writes are refused, and they can be counted for every key without simulating any.
class Ledger {
 public:
  [[nodiscard]] SureCounts<std::int64_t>& balance_of(std::uint16_t family) {
    if (family >= latest_.by_family.size()) latest_.by_family.resize(family + 1U);
    return latest_.by_family[family];
  }
  /// All that is in the balances so far happened by `time`.
  void mark(Instant time);

  /// By family.
  [[nodiscard]] std::vector<SureCounts<double>> balances_at(Instant time) const;

 private:
  struct Mark {
    Instant time;
    std::vector<SureCounts<std::int64_t>> by_family;
  };

  Mark latest_;
  std::vector<Mark> marks_{Mark{}};
  std::int64_t calls_ = 0;
  std::int64_t calls_per_mark_ = 1;
};

/// One for each time that the requests were sampled, in that order.
using Ledgers = std::vector<std::shared_ptr<const Ledger>>;

/// The outcome's recorded families start at `first_family`. Requests from `end` on were not served.
void correct(sim::Outcome& outcome, const Ledgers& ledgers, const sim::Setup& setup, std::size_t first_family,
             Instant end);

}  // namespace evictsim::scenarios
