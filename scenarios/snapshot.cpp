#include "scenarios/snapshot.hpp"

#include "workloads/dumps/dump_reader.hpp"
#include "workloads/traces/what_ifs.hpp"

namespace evictsim::scenarios {
namespace {

class SnapshotSource final : public workloads::RequestSource {
 public:
  SnapshotSource(const std::string& dump, const std::string& trace, const workloads::TraceOptions& options)
      : keys_{std::make_shared<workloads::Keys>(options.patterns)},
        dump_{workloads::InputFile{dump}, *keys_},
        options_{options} {
    if (!trace.empty()) waiting_trace_.emplace(trace);
  }

  std::span<const sim::StoredKey> next_stored_keys() override {
    if (is_dump_read_) return {};
    const auto keys = dump_.next_batch();
    if (waiting_trace_) sizes_->add(keys);
    is_dump_read_ = keys.empty();
    if (is_dump_read_) open_waiting_trace();
    if (options_.changes.empty()) return keys;
    changed_keys_.assign_range(keys);
    what_ifs_.apply(changed_keys_);
    return changed_keys_;
  }

  std::span<const sim::Request> next_batch() override {
    while (!is_dump_read_) next_stored_keys();
    return trace_ ? trace_->next_batch() : std::span<const sim::Request>{};
  }

  [[nodiscard]] std::vector<std::string> family_names() const override {
    return trace_ ? trace_->family_names() : keys_->family_names();
  }

  [[nodiscard]] Duration unix_time_at_zero() const override { return dump_.unix_time_at_zero(); }
  [[nodiscard]] std::optional<double> progress() const override { return trace_ ? trace_->progress() : std::nullopt; }

  [[nodiscard]] std::vector<std::string> notes() const override {
    std::vector<std::string> sentences = dump_.notes();
    if (trace_)
      for (std::string& sentence : trace_->notes()) sentences.push_back(std::move(sentence));
    return sentences;
  }

 private:
  /// The trace takes its families, and the sizes that it lacks, from the whole dump.
  void open_waiting_trace() {
    if (!waiting_trace_) return what_ifs_.check_families();
    trace_ = open_trace(std::move(*waiting_trace_), options_, workloads::WarmStart{keys_, sizes_, unix_time_at_zero()});
  }

  std::shared_ptr<workloads::Keys> keys_;
  std::shared_ptr<workloads::DumpSizes> sizes_ = std::make_shared<workloads::DumpSizes>();
  workloads::DumpReader dump_;
  workloads::TraceOptions options_;
  workloads::WhatIfs what_ifs_{options_, *keys_};
  std::vector<sim::StoredKey> changed_keys_;
  std::optional<workloads::InputFile> waiting_trace_;
  std::unique_ptr<workloads::RequestSource> trace_;
  bool is_dump_read_ = false;
};

}  // namespace

std::unique_ptr<workloads::RequestSource> open_snapshot(const std::string& dump, const std::string& trace,
                                                        const workloads::TraceOptions& options) {
  return std::make_unique<SnapshotSource>(dump, trace, options);
}

}  // namespace evictsim::scenarios
