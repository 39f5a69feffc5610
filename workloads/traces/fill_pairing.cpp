#include "workloads/traces/fill_pairing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/container/deque.hpp>
#include <cmath>
#include <numeric>
#include <utility>

#include "sim/random.hpp"
#include "workloads/traces/key_memory.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t max_held_requests = 100'000;
constexpr std::size_t written_key_bits = 1 << 23;

/// A key that was used this lately has not been evicted since, so a write to it is an update.
constexpr Duration surely_resident = 100ms;
/// A dump's time is in whole seconds. After a longer gap, a key that it lacks may have been written unseen.
constexpr Duration seamless_gap = 3s;

class FillPairing : public TraceReader {
 public:
  FillPairing(std::unique_ptr<TraceReader> recording, Fills fills, const TraceOptions& options,
              const DumpEvidence& dump)
      : recording_{std::move(recording)},
        reads_have_sizes_{fills == Fills::recorded_sized},
        options_{options},
        dump_{dump} {}

  std::span<sim::Request> next() override {
    batch_.clear();
    while (batch_.size() < batch_size) {
      if (!ended_ && held_.size() < max_held_requests &&
          (held_.empty() || latest_ - held_.front().request.at <= options_.fill_window)) {
        take_all(recording_->next());
      } else if (held_.empty()) {
        break;
      } else {
        release();
      }
    }
    return batch_;
  }

  std::span<sim::StoredKey> next_stored_keys() override { return recording_->next_stored_keys(); }

  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> notes = recording_->notes();
    const std::int64_t reads = std::reduce(reads_by_source_.begin(), reads_by_source_.end());
    const auto share = [&](SizeSource source) {
      return percent_text(reads_by_source_[static_cast<std::size_t>(source)], reads);
    };
    if (writes_ > 0)
      notes.push_back(
          fmt::format("{} of the writes were paired with the read that they refill, and left to simulated misses; "
                      "--fills literal replays them.",
                      percent_text(paired_writes_, writes_)));
    if (reads > 0)
      notes.push_back(
          fmt::format("Of the reads, {} take their size from a paired write, {} from elsewhere in the trace and {} "
                      "from a dump; {} are guessed, and {} are of keys that nobody refills.",
                      share(SizeSource::paired), share(SizeSource::recorded), share(SizeSource::dump),
                      share(SizeSource::guessed), share(SizeSource::none)));
    if (blind_guesses_ > 0 && !options_.value_bytes)
      notes.push_back(
          fmt::format("{} of the reads had no key of their family to go by, and count as {} bytes; --snapshot or "
                      "--value-size gives sizes.",
                      percent_text(blind_guesses_, reads), default_value_bytes));
    return notes;
  }

 private:
  using State = KeyMemory::State;
  struct Held {
    sim::Request request;
    SizeSource source = SizeSource::none;
    std::int64_t earlier_miss = -1;  ///< The position of a read of the same key that also waits for its refill.
  };

  /// A key that is not remembered starts from what the dump says of it.
  KeyMemory& recall(const sim::Request& request) {
    const std::uint64_t id = hash_in_database(request);
    const auto [key, is_new] = recent_.recall(id);
    if (!is_new || dump_.sizes == nullptr) return key;

    const bool is_unchanged = !written_[id % written_key_bits];
    if (const DumpSizes::Entry* stored = dump_.sizes->find(request.key, request.database)) {
      key = {.value = stored->value, .state = State::present, .source = SizeSource::dump};
      if (stored->deadline_s == DumpSizes::no_deadline) {
        key.ttl = 0s;
      } else if (is_unchanged && dump_.gap <= seamless_gap && std::chrono::seconds{stored->deadline_s} > dump_.gap) {
        key.deadline = dump_.time_zero + std::chrono::seconds{stored->deadline_s};
      }
    } else if (is_unchanged && dump_.gap <= seamless_gap) {
      key.state = State::absent;
    }
    return key;
  }

  void take_all(std::span<const sim::Request> requests) {
    constexpr std::size_t lead = 8;
    ended_ = requests.empty();
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (i + 2 * lead < requests.size()) {
        recent_.prefetch_set(hash_in_database(requests[i + 2 * lead]));
        recent_.prefetch_memory(hash_in_database(requests[i + lead]));
      }
      take(requests[i]);
    }
  }

  void take(sim::Request request) {
    using enum sim::Command;
    latest_ = request.at;
    if (request.command == flush_db) flushed_[request.database] = request.at;
    if (request.command == flush_all) std::ranges::fill(flushed_, request.at);
    if (request.command == peek || sim::is_flush(request.command)) return held_.push_back({request});
    if (request.family >= families_.size()) families_.resize(request.family + 1);
    KeyMemory& key = recall(request);
    if (key.state != State::unknown && key.touched < flushed_[request.database]) key.state = State::absent;
    if ((request.command == set || request.command == append) && source_)
      complete_copy(request, *std::exchange(source_, std::nullopt));
    if (is_source_of_copy(request)) source_ = key, request.keep_ttl = false;
    if (request.command == expire && request.keep_ttl) {  // EXPIRE NX
      if (key.is_live(request.at) && key.deadline != never) return;
      request.keep_ttl = false;
    }
    if (is_part_of_write(request)) {
      request.condition = sim::Condition::always;
      held_.push_back({request}), key.read = -1;
    } else if (request.command == get) {
      take_read(request, key);
    } else {
      // A dump does not keep a hash's fields, and most writes to a hash that exists replace one, unless fields also
      // leave.
      if (request.command == append && key.source == SizeSource::dump && key.state != State::draining &&
          key.value.type == sim::ValueType::hash)
        request.command = update;
      const bool is_refill = pair(request, key);
      if (!is_refill) held_.push_back({request}), key.read = -1;
      if (request.command == set || request.command == update || request.command == append)
        ++writes_, paired_writes_ += is_refill ? 1 : 0;
      remember(request, key, is_refill);
    }
    key.touched = request.at;
  }

  /// RENAME and COPY pass on a value and its deadline. What a *STORE command writes is taken to be as large as its
  /// first source, and has no deadline. A moved element is like the others of its list.
  static void complete_copy(sim::Request& write, const KeyMemory& source) {
    if (!source.is_live(write.at)) return;
    if (write.command == sim::Command::append) {
      write.value.value_bytes = source.value.value_bytes;
      return;
    }
    if (!sim::is_collection(write.value.type) && source.deadline != never)
      write.ttl = std::max<Duration>(source.deadline - write.at, 1ms);
    write.value = source.value;
  }

  void take_read(const sim::Request& request, KeyMemory& key) {
    const bool hit = request.fill;
    if (hit) {
      if (!key.is_live(request.at)) key.deadline = never;
      key.state = State::present;
      key.value = request.value;
      key.source = SizeSource::recorded;
    } else if (reads_have_sizes_) {
      key.state = State::absent;
    }
    const bool is_live = key.is_live(request.at);
    const std::int64_t position = released_ + std::ssize(held_);
    Held& read = held_.emplace_back(Held{request});
    if (key.state == State::unknown || (is_live && key.state == State::present)) {
      read.source = key.source;
      read.request.fill = true;
      read.request.ttl = key.ttl;
      if (key.source != SizeSource::guessed) read.request.value = key.value;
    }
    if (hit || (is_live && key.touched + surely_resident > request.at)) {
      if (const Held* earlier = held_read(key, request.at);
          hit || earlier == nullptr || earlier->source == SizeSource::paired)
        key.read = -1;
    } else {
      if (const Held* earlier = held_read(key, request.at);
          earlier != nullptr && earlier->source != SizeSource::paired && !is_live)
        read.earlier_miss = key.read;
      key.read = position;
      key.was_live_at_read = is_live;
      families_[request.family].live_reads += is_live ? 1 : 0;
    }
  }

  Held* held_read(const KeyMemory& key, Instant now) {
    if (key.read < released_) return nullptr;
    Held& read = held_[key.read - released_];
    return now - read.request.at <= options_.fill_window ? &read : nullptr;
  }

  /// Folds a write into the read that it refills, if there is one. A refill may go on with more elements and a TTL.
  bool pair(const sim::Request& write, const KeyMemory& key) {
    Held* held = held_read(key, write.at);
    if (held == nullptr || write.condition == sim::Condition::if_present || write.keep_ttl) return false;
    sim::Request& read = held->request;
    const bool adds_elements = sim::is_collection(write.value.type) &&
                               (write.command == sim::Command::append || write.command == sim::Command::update);
    if (held->source == SizeSource::paired) {
      if (adds_elements && sim::is_collection(read.value.type)) return grow(read.value, write.value), true;
      if (write.command != sim::Command::expire || write.ttl <= 0s) return false;
    } else {
      if (write.command != sim::Command::set && (!adds_elements || key.was_live_at_read)) return false;
      FamilyMemory& family = families_[write.family];
      family.live_reads_written += key.was_live_at_read ? 1 : 0;
      if (key.was_live_at_read && family.rewrites()) return false;
      held->source = SizeSource::paired;
      read.fill = true;
      read.value = write.value;
      // A client that checks again under a lock, or polls, has written nothing after its earlier misses.
      for (std::int64_t place = held->earlier_miss; place >= released_; place = held_[place - released_].earlier_miss) {
        held_[place - released_].source = SizeSource::none;
        held_[place - released_].request.fill = false;
      }
    }
    read.fixed_deadline = write.fixed_deadline;
    read.ttl = write.fixed_deadline ? write.ttl + (write.at - read.at) : write.ttl;
    return true;
  }

  static void grow(sim::ValueShape& value, const sim::ValueShape& added) {
    const double bytes = 1.0 * value.value_bytes * value.elements + 1.0 * added.value_bytes * added.elements;
    value.elements += std::min(added.elements, UINT32_MAX - value.elements);
    value.value_bytes = static_cast<std::uint32_t>(std::lround(bytes / std::max(value.elements, 1U)));
  }

  void remember(const sim::Request& write, KeyMemory& key, bool is_refill) {
    using enum sim::Command;
    const bool is_live = key.is_live(write.at);
    const bool is_gone = !is_live && key.state != State::unknown;
    if (!is_refill &&
        (write.condition == sim::Condition::if_absent ? is_live
                                                      : write.condition == sim::Condition::if_present && is_gone))
      return;
    const auto set_ttl = [&] {
      key.ttl = write.ttl;
      key.deadline = write.ttl > 0s ? write.at + write.ttl : never;
    };
    if (dump_.sizes != nullptr) written_[hash_in_database(write) % written_key_bits] = true;
    if (write.command == set || (!is_live && (write.command == update || write.command == append))) {
      key.state = State::present;
      key.value = write.value;
      key.source = SizeSource::recorded;
      // Any other write keeps the TTL that the key may have had before the recording.
      if (is_gone || is_refill || (write.command == set && !write.keep_ttl)) set_ttl();
    } else if (write.command == del || write.command == unlink || (write.command == expire && write.ttl <= 0s)) {
      key.state = State::absent;
    } else if (write.command == expire || write.command == persist) {
      set_ttl();
    } else if (write.command == pop) {
      key.state = State::draining;  // A queue: nobody puts back what was taken.
    } else if (write.command == trim) {
      key.value.elements = std::clamp(key.value.elements, 1U, std::max(write.value.elements, 1U));
    } else if (write.command == append && sim::is_collection(key.value.type)) {
      grow(key.value, write.value);
    } else if (write.command == append) {
      key.value = {.value_bytes = std::min(key.value.value_bytes + write.value.value_bytes, sim::max_value_bytes)};
    }
    if (key.state == State::present && key.source == SizeSource::recorded && key.ttl >= 0s)
      families_[write.family].add({hash_in_database(write), key.value, key.ttl});
  }

  /// Guesses are made this late so that they can draw on the writes that follow the read.
  void release() {
    auto& [request, source, earlier_miss] = held_.front();
    if (request.command == sim::Command::get) {
      if (source == SizeSource::guessed || request.ttl < 0s) guess(request, source);
      ++reads_by_source_[static_cast<std::size_t>(source)];
    }
    batch_.push_back(request);
    held_.pop_front();
    ++released_;
  }

  void guess(sim::Request& read, SizeSource& source) {
    const std::vector<FamilyMemory::Example>& written = families_[read.family].examples;
    const DumpSizes::Entry* stored = dump_.sizes != nullptr ? dump_.sizes->example_for(read) : nullptr;
    const Duration longest_ttl = dump_.sizes != nullptr ? dump_.sizes->longest_ttl(read.family) : Duration{};
    FamilyMemory::Example example{.value = read.value, .ttl = options_.ttl.value_or(Duration{})};
    if (!written.empty()) {
      example = written[sim::scale_to(hash_in_database(read), written.size())];
    } else if (stored != nullptr) {
      example = {.value = stored->value,
                 .ttl = stored->deadline_s == DumpSizes::no_deadline ? Duration{} : longest_ttl};
    } else if (source == SizeSource::guessed && dump_.sizes != nullptr) {
      source = SizeSource::none;  // The dump has no such family, so these keys do not exist.
      read.fill = false;
    } else if (source == SizeSource::guessed) {
      example.value.value_bytes = options_.value_bytes.value_or(default_value_bytes);
      ++blind_guesses_;
    }
    if (source == SizeSource::guessed) read.value = example.value;
    if (source == SizeSource::dump && example.ttl == 0s) example.ttl = longest_ttl;
    if (read.ttl < 0s) read.ttl = example.ttl;
  }

  std::unique_ptr<TraceReader> recording_;
  bool reads_have_sizes_;
  const TraceOptions& options_;
  DumpEvidence dump_;

  RecentKeys recent_;
  /// By hash, so that it outlasts `recent_`.
  std::vector<bool> written_ = std::vector<bool>(dump_.sizes != nullptr ? written_key_bits : 0);
  std::optional<KeyMemory> source_;  ///< Of the copy that the next SET stands for.
  std::vector<FamilyMemory> families_;
  std::vector<Instant> flushed_ = std::vector<Instant>(sim::max_databases, Instant::min());

  boost::container::deque<Held, void, boost::container::deque_options_t<boost::container::block_size<1024>>> held_;
  std::int64_t released_ = 0;
  Instant latest_;
  bool ended_ = false;
  std::vector<sim::Request> batch_;

  std::array<std::int64_t, 5> reads_by_source_{};
  std::int64_t writes_ = 0;
  std::int64_t paired_writes_ = 0;
  std::int64_t blind_guesses_ = 0;
};

}  // namespace

std::unique_ptr<TraceReader> pair_fills(std::unique_ptr<TraceReader> recording, Fills fills,
                                        const TraceOptions& options, const DumpEvidence& dump) {
  return std::make_unique<FillPairing>(std::move(recording), fills, options, dump);
}

}  // namespace evictsim::workloads
