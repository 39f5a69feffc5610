#include "scenarios/recording.hpp"

#include <fmt/format.h>

#include <limits>
#include <utility>

#include "scenarios/human.hpp"
#include "scenarios/job_size.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::scenarios {
namespace {

constexpr std::size_t block_size = 2048;  // Once unpacked, it stays in the processor's cache.

class ReplayedSource final : public workloads::RequestSource {
 public:
  explicit ReplayedSource(const std::shared_ptr<const Recording>& recording)
      : recording_{recording}, stored_keys_{recording_->stored_keys} {}

  std::span<const sim::Request> next_batch() override {
    if (next_block_ == recording_->blocks.size()) return {};
    recording_->blocks[next_block_++].unpack(batch_);
    return batch_;
  }
  std::span<const sim::StoredKey> next_stored_keys() override { return std::exchange(stored_keys_, {}); }
  [[nodiscard]] std::vector<std::string> family_names() const override { return recording_->family_names; }
  [[nodiscard]] Duration unix_time_at_zero() const override { return recording_->unix_time_at_zero; }
  [[nodiscard]] std::vector<std::string> notes() const override { return recording_->notes; }
  [[nodiscard]] std::optional<double> progress() const override {
    return static_cast<double>(next_block_) / static_cast<double>(recording_->blocks.size() + 1);
  }

 private:
  std::shared_ptr<const Recording> recording_;
  std::span<const sim::StoredKey> stored_keys_;
  std::size_t next_block_ = 0;
  std::vector<sim::Request> batch_;
};

/// Fills a recording from a feed.
class Tape {
 public:
  Tape(Feed feed, std::int64_t sampling)
      : feed_{std::move(feed)}, recording_{.sampling = sampling, .salt = feed_.salt} {}

  [[nodiscard]] workloads::RequestSource& source() const { return *feed_.source; }
  [[nodiscard]] std::int64_t items() const { return recording_.requests + std::ssize(recording_.stored_keys); }
  [[nodiscard]] Bytes bytes() const {
    return packed_ + Bytes{sizeof(sim::StoredKey)} * std::ssize(recording_.stored_keys);
  }

  void add(std::span<const sim::StoredKey> keys) { recording_.stored_keys.append_range(keys); }

  void add(std::span<const sim::Request> requests) {
    recording_.requests += std::ssize(requests);
    if (!requests.empty()) recording_.last_request = requests.back().at;
    while (!requests.empty()) {
      const auto some = requests.first(std::min(requests.size(), block_size - loose_.size()));
      loose_.append_range(some);
      requests = requests.subspan(some.size());
      if (loose_.size() == block_size) pack();
    }
  }

  /// Drops half of the keys, from what is held and from what the feed has yet to give.
  void halve() {
    Sampler sampler{recording_.sampling, {.salt = feed_.salt, .parts = 2 * recording_.sampling}};
    recording_.sampling *= 2;
    add(sampler.take(std::exchange(recording_.stored_keys, {})));
    pack();
    recording_.requests = 0;
    packed_ = {};
    std::vector<sim::Request> requests;
    for (PackedRequests& block : std::exchange(recording_.blocks, {})) {
      PackedRequests{std::move(block)}.unpack(requests);  // Freed at once, so that the halves need no more memory.
      add(sampler.take(requests));
    }
    feed_.ledgers.push_back(sampler.ledger());
    feed_.source = sampled(std::move(feed_.source), std::move(sampler));
  }

  Recording finish() {
    pack();
    recording_.family_names = source().family_names();
    recording_.notes = source().notes();
    recording_.unix_time_at_zero = source().unix_time_at_zero();
    recording_.ledgers = std::move(feed_.ledgers);
    return std::move(recording_);
  }

 private:
  void pack() {
    if (!loose_.empty()) packed_ += recording_.blocks.emplace_back(loose_, store_).bytes();
    loose_.clear();
  }

  Feed feed_;
  Recording recording_;
  std::vector<sim::Request> loose_;
  PieceStore store_;
  Bytes packed_;
};

}  // namespace

std::shared_ptr<const Recording> record(Feed feed, std::int64_t sampling, const Progress& progress,
                                        std::int64_t most_requests) {
  Tape tape{std::move(feed), sampling};
  const auto add = [&, budget = machine_memory() / 2](auto items) {
    tape.add(items);
    if (tape.items() > most_requests) tape.halve();
    if (tape.bytes() > budget || tape.items() >= std::numeric_limits<std::int32_t>::max())
      throw workloads::InputError{"--sample", fmt::format("the requests must be held in memory and take over {}; "
                                                          "choose a smaller share, such as 0.01",
                                                          human(tape.bytes()))};
    if (progress) progress(tape.source().progress());
  };
  for (auto keys = tape.source().next_stored_keys(); !keys.empty(); keys = tape.source().next_stored_keys()) add(keys);
  for (auto batch = tape.source().next_batch(); !batch.empty(); batch = tape.source().next_batch()) add(batch);
  return std::make_shared<Recording>(tape.finish());
}

Feed replay(const std::shared_ptr<const Recording>& recording) {
  return {
      .source = std::make_unique<ReplayedSource>(recording), .ledgers = recording->ledgers, .salt = recording->salt};
}

}  // namespace evictsim::scenarios
