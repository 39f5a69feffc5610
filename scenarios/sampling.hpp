#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "scenarios/absent_keys.hpp"
#include "scenarios/heat_gauge.hpp"
#include "scenarios/ledger.hpp"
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

/// Takes a sample of a recording that already has only one key in `thinned`, and keeps its ledger.
class Sampler {
 public:
  Sampler(std::int64_t thinned, KeySample sample) : Sampler{thinned, sample, sample.parts, true} {}
  /// Takes a part of a sample, to learn how parts scatter. It traces no more keys, which would hide some of that.
  static Sampler for_part(std::int64_t thinned, KeySample part) { return {thinned, part, thinned * part.parts, false}; }

  /// Each returns those that the sample holds, until its next call. It must see all the keys, then all the requests.
  std::span<const sim::StoredKey> take(std::span<const sim::StoredKey> keys);
  std::span<const sim::Request> take(std::span<const sim::Request> requests);

  [[nodiscard]] PlacedLedger ledger() const { return {ledger_}; }

 private:
  /// Each key that it takes then stands for `weight`.
  Sampler(std::int64_t thinned, KeySample sample, std::int64_t weight, bool traces)
      : thinned_{thinned}, sample_{sample}, weight_{weight}, traces_{traces} {}

  struct Tagging {
    sim::SampleTag tag = sim::SampleTag::none;
    bool has_ttl = false;
  };
  /// Follows the key's wait, if it has one.
  Tagging trace(const sim::Request& request, AbsentKeys::End* end);

  std::int64_t thinned_;
  KeySample sample_;
  std::int64_t weight_;
  bool traces_;
  AbsentKeys absent_{thinned_, weight_ / thinned_};
  HeatGauge heat_;
  std::shared_ptr<Ledger> ledger_ = std::make_shared<Ledger>(thinned_);
  std::vector<std::uint64_t> hashes_;
  std::vector<sim::StoredKey> keys_;
  std::vector<sim::Request> requests_;
};

[[nodiscard]] std::unique_ptr<workloads::RequestSource> sampled(std::unique_ptr<workloads::RequestSource> source,
                                                                Sampler sampler);

}  // namespace evictsim::scenarios
