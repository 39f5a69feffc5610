#include "scenarios/recording.hpp"

#include <fmt/core.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <limits>
#include <ranges>
#include <utility>

#include "scenarios/human.hpp"
#include "scenarios/job_size.hpp"
#include "workloads/input_error.hpp"

namespace evictsim::scenarios {
namespace {

constexpr std::size_t block_size = 1 << 16;

class ReplayedSource final : public workloads::RequestSource {
 public:
  explicit ReplayedSource(const std::shared_ptr<const Recording>& recording)
      : recording_{recording}, stored_keys_{recording_->stored_keys} {}

  std::span<const sim::Request> next_batch() override {
    if (next_block_ == recording_->blocks.size()) return {};
    return recording_->blocks[next_block_++];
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
};

/// Drops half of the keys, from what is held and from what the feed has yet to give.
void halve(Recording& recording, Feed& feed) {
  const KeySample sample{.salt = feed.salt, .parts = 2 * recording.sampling};
  const auto ledger = std::make_shared<ReadLedger>();
  const auto is_dropped = [&](const auto& item) { return !sample.holds(item); };
  std::erase_if(recording.stored_keys, is_dropped);
  for (std::vector<sim::Request>& block : recording.blocks) {
    const Instant end = block.back().at;
    ledger->add(block, recording.sampling);
    recording.requests -= static_cast<std::int64_t>(std::erase_if(block, is_dropped));
    block.shrink_to_fit();
    ledger->add(block, -sample.parts);
    ledger->mark(end);
  }
  std::erase_if(recording.blocks, [](const auto& block) { return block.empty(); });
  feed.source = sampled(std::move(feed.source), recording.sampling, sample, ledger);
  feed.ledgers.push_back(ledger);
  recording.sampling = sample.parts;
}

}  // namespace

std::shared_ptr<const Recording> record(Feed feed, std::int64_t sampling, const Progress& progress,
                                        std::int64_t most_requests) {
  auto recording = std::make_shared<Recording>(Recording{.sampling = sampling, .salt = feed.salt});
  auto& stored_keys = recording->stored_keys;
  auto& blocks = recording->blocks;
  const auto keep_within_memory = [&, budget = machine_memory() / 2] {
    if (recording->requests + std::ssize(stored_keys) > most_requests) halve(*recording, feed);
    const Bytes held =
        Bytes{sizeof(sim::Request)} * recording->requests + Bytes{sizeof(sim::StoredKey)} * std::ssize(stored_keys);
    if (held > budget || recording->requests >= std::numeric_limits<std::int32_t>::max())
      throw workloads::InputError{"--sample", fmt::format("the requests must be held in memory and take over {}; "
                                                          "choose a smaller share, such as 0.01",
                                                          human(held))};
    if (progress) progress(feed.source->progress());
  };
  for (auto keys = feed.source->next_stored_keys(); !keys.empty(); keys = feed.source->next_stored_keys()) {
    stored_keys.insert(stored_keys.end(), keys.begin(), keys.end());
    keep_within_memory();
  }
  for (auto batch = feed.source->next_batch(); !batch.empty(); batch = feed.source->next_batch()) {
    if (blocks.empty() || blocks.back().size() + batch.size() > block_size) blocks.emplace_back().reserve(block_size);
    blocks.back().insert(blocks.back().end(), batch.begin(), batch.end());
    recording->requests += std::ssize(batch);
    keep_within_memory();
  }
  recording->family_names = feed.source->family_names();
  recording->notes = feed.source->notes();
  recording->unix_time_at_zero = feed.source->unix_time_at_zero();
  recording->ledgers = std::move(feed.ledgers);
  return recording;
}

Feed replay(const std::shared_ptr<const Recording>& recording) {
  return {
      .source = std::make_unique<ReplayedSource>(recording), .ledgers = recording->ledgers, .salt = recording->salt};
}

std::vector<std::uint32_t> next_uses_in(const Recording& recording) {
  constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  std::vector<std::uint32_t> next_uses(recording.requests);
  boost::unordered_flat_map<sim::KeyId, std::uint32_t> next_reads;
  auto position = static_cast<std::uint32_t>(recording.requests);
  for (const auto& block : std::views::reverse(recording.blocks)) {
    for (const sim::Request& request : std::views::reverse(block)) {
      std::uint32_t& next =
          next_reads.try_emplace(workloads::key_in_database(request.key, request.database), none).first->second;
      next_uses[--position] = next;
      if (request.command <= sim::Command::peek) next = position;
    }
  }
  return next_uses;
}

}  // namespace evictsim::scenarios
