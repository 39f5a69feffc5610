#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sim/outcome.hpp"
#include "sim/random.hpp"
#include "workloads/request_source.hpp"

namespace evictsim::scenarios {

/// One of `parts` disjoint shares of the keys, chosen by hash. Part 0 of a finer division lies within part 0 of a
/// coarser one with the same salt, so a sample can be sampled again.
struct KeySample {
  std::uint64_t salt = 0;
  std::int64_t parts = 1;
  std::int64_t part = 0;

  [[nodiscard]] bool holds(sim::KeyId key) const {
    return sim::scale_to(sim::scramble(static_cast<std::uint64_t>(key) ^ salt), parts) ==
           static_cast<std::uint64_t>(part);
  }

  [[nodiscard]] bool holds(const sim::StoredKey& stored) const { return holds(stored.key); }
  [[nodiscard]] bool holds(const sim::Request& request) const {
    return holds(request.key) || sim::is_flush(request.command);
  }

  /// The requests or stored keys that it holds, copied into `kept`.
  template <class Item>
  std::span<const Item> filter(std::span<const Item> items, std::vector<Item>& kept) const {
    kept.clear();
    for (const Item& item : items)
      if (holds(item)) kept.push_back(item);
    return kept;
  }
};

/// The reads that a sample of recorded keys lacks, or has too many of, once it is scaled up.
///
/// A very hot key falls in the sample or not, and so swings its count of reads. It hardly ever misses, so the misses
/// are left as simulated and the difference goes to the hits.
class ReadLedger {
 public:
  /// Each read in `requests` counts `weight` times.
  void add(std::span<const sim::Request> requests, std::int64_t weight);
  /// All that was added so far happened by `time`.
  void mark(Instant time);

  void correct(sim::Outcome& outcome, Instant counted_from, std::size_t first_family) const;

 private:
  struct Mark {
    Instant time;
    std::vector<std::int64_t> by_family;
  };

  [[nodiscard]] std::vector<double> balances_at(Instant time) const;

  Mark latest_;
  std::vector<Mark> marks_{Mark{}};
  std::int64_t calls_ = 0;
  std::int64_t calls_per_mark_ = 1;
};

/// The sample's share of a source that already has only one key in `thinned`. It keeps `ledger` up as it is read.
[[nodiscard]] std::unique_ptr<workloads::RequestSource> sampled(std::unique_ptr<workloads::RequestSource> source,
                                                                std::int64_t thinned, KeySample sample,
                                                                std::shared_ptr<ReadLedger> ledger);

}  // namespace evictsim::scenarios
