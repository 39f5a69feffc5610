#include "scenarios/rewriting.hpp"

#include <algorithm>

#include "scenarios/forwarding_source.hpp"
#include "workloads/traces/what_ifs.hpp"

namespace evictsim::scenarios {
namespace {

/// Rewrites copies, a batch at a time, of what it is given in larger pieces.
template <class Item>
class Rewriter {
 public:
  Rewriter(const workloads::TraceOptions& options, const workloads::Keys& keys) : what_ifs_{options, keys} {}

  std::span<const Item> next(const auto& fetch) {
    if (pending_.empty()) pending_ = fetch();
    const auto due = pending_.first(std::min(pending_.size(), workloads::batch_size));
    pending_ = pending_.subspan(due.size());
    batch_.assign_range(due);
    what_ifs_.apply(std::span{batch_});
    return batch_;
  }

 private:
  workloads::WhatIfs what_ifs_;
  std::span<const Item> pending_;
  std::vector<Item> batch_;
};

class RewrittenSource final : public ForwardingSource {
 public:
  RewrittenSource(std::unique_ptr<workloads::RequestSource> replay, workloads::TraceOptions options)
      : ForwardingSource{std::move(replay)}, options_{std::move(options)} {
    for (const std::string& name : ForwardingSource::family_names()) (void)families_.family_named(name);
    workloads::WhatIfs{options_, families_}.check_families();
  }

  std::span<const sim::Request> next_batch() override {
    return requests_.next([&] { return ForwardingSource::next_batch(); });
  }
  std::span<const sim::StoredKey> next_stored_keys() override {
    return stored_keys_.next([&] { return ForwardingSource::next_stored_keys(); });
  }

 private:
  workloads::TraceOptions options_;
  workloads::Keys families_;
  Rewriter<sim::Request> requests_{options_, families_};
  Rewriter<sim::StoredKey> stored_keys_{options_, families_};
};

}  // namespace

Scenario as_recorded(Scenario scenario) {
  std::erase_if(scenario.trace_flags, [](const SettingValue& flag) { return flag.name == "rewrite"; });
  return scenario;
}

std::unique_ptr<workloads::RequestSource> rewritten(std::unique_ptr<workloads::RequestSource> replay,
                                                    const Scenario& scenario) {
  workloads::TraceOptions options = trace_options_of(scenario);
  if (options.changes.empty()) return replay;
  return std::make_unique<RewrittenSource>(std::move(replay), std::move(options));
}

}  // namespace evictsim::scenarios
