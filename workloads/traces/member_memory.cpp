#include "workloads/traces/member_memory.hpp"

#include <algorithm>

#include "sim/random.hpp"
#include "workloads/traces/keys.hpp"

namespace evictsim::workloads {
namespace {

constexpr std::size_t max_scored_members = 50'000;

}  // namespace

void MemberMemory::correct(std::span<sim::Request> requests, std::span<const MemberChange> changes) {
  keeps_scores_ = keeps_scores_ || std::ranges::contains(changes, 0, &MemberChange::names);
  for (std::size_t place = 0; place < requests.size(); ++place) {
    sim::Request& request = requests[place];
    const auto id = hash_in_database(request);
    std::uint8_t& deletions = deletions_[id % deletions_.size()];
    const bool names_members = !changes.empty() && changes.front().request == place;
    if (loses_members(request, id, names_members)) ++deletions;
    if (sim::is_flush(request.command)) ++flushes_;
    if (!names_members) continue;
    // A key that was deleted starts afresh, under another name.
    const std::uint64_t key = id + deletions + (flushes_ << 8);
    if (changes.front().names == 0) {
      request.value.elements = remove_by_score(key, changes.front());
    } else {
      change_members(request, key, changes.front());
    }
    changes = changes.subspan(1);
  }
}

bool MemberMemory::loses_members(const sim::Request& request, std::uint64_t id, bool names_members) {
  using enum sim::Command;
  // An expiry can wait to be noticed by a command that has members.
  if (sim::is_read(request.command) || request.command == set) return false;
  KeyDeadline& deadline = deadlines_[id % deadlines_.size()];
  const bool has_expired = deadline.key == id && deadline.at <= request.at;
  const bool is_deleted = request.command == del || request.command == unlink;
  if (deadline.key == id && (has_expired || is_deleted || request.command == persist)) deadline = {};
  if (request.command == expire) deadline = {id, request.at + request.ttl};
  const bool drops_any =
      (request.command == pop || request.command == trim) && request.value.type != sim::ValueType::list;
  return has_expired || is_deleted || (drops_any && !names_members);
}

void MemberMemory::change_members(sim::Request& request, std::uint64_t key, const MemberChange& change) {
  const std::uint64_t members = sim::scramble(key + change.names);
  std::uint32_t& seen = seen_[members % seen_.size()];
  const auto tag = static_cast<std::uint32_t>(members >> 32);
  if (request.command == sim::Command::append && seen == tag) request.command = sim::Command::update;
  seen = request.command == sim::Command::pop ? 0 : tag;

  if (!keeps_scores_) return;
  forget_score(members);
  if (!change.score) return;
  score_of_[members] = scores_.emplace(std::pair{key, *change.score}, members);
  scored_.push_back(members);
  while (score_of_.size() > max_scored_members || scored_.size() > 4 * max_scored_members) {
    forget_score(scored_.front());
    scored_.pop_front();
  }
}

std::uint32_t MemberMemory::remove_by_score(std::uint64_t key, const MemberChange& change) {
  std::uint32_t removed = 0;
  auto entry = scores_.lower_bound({key, change.score.value_or(0)});
  for (; entry != scores_.end() && entry->first <= std::pair{key, change.highest_score}; ++removed) {
    seen_[entry->second % seen_.size()] = 0;
    score_of_.erase(entry->second);
    entry = scores_.erase(entry);
  }
  return removed;
}

void MemberMemory::forget_score(std::uint64_t member) {
  if (const auto known = score_of_.extract(member)) scores_.erase(known.mapped());
}

}  // namespace evictsim::workloads
