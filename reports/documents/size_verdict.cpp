#include "reports/documents/size_verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/documents/parts.hpp"

namespace evictsim::reports {
namespace {

using scenarios::SizedRow;
using scenarios::SizedWorkload;
using scenarios::SizePoint;
using scenarios::Sizing;
using scenarios::Study;

std::string unreachable_verdict(const Study& study, const scenarios::Criteria& criteria, const SizedRow& row) {
  const SizedWorkload& sized = row.main();
  const SizePoint& closest = sized.featured();
  std::string text =
      fmt::format("No maxmemory meets this. The closest, {}, {}. Nothing is evicted{} from {} up",
                  human(closest.maxmemory), listed(closest.failures),
                  config_of(with_changes(study.scenario, row.changes)).max_keys != 0 ? " for lack of memory" : "",
                  human(sized.roomiest.maxmemory));
  const scenarios::Measurement& run = sized.roomiest.run;
  const auto fails_on_misses = [&](const scenarios::Requirement& requirement) {
    const std::string_view name = requirement.metric->name;
    return !requirement.is_met(run) && (name.contains("hit") || name.contains("misses"));
  };
  if (std::ranges::none_of(criteria.requirements(), fails_on_misses))
    return text + ", so more memory cannot help; try `evictsim tune`.";
  if (run["keyspace_misses"] > 0)
    text += fmt::format(", so the misses that remain are of keys not yet written{}",
                        run["expired_keys"] > 0 ? " or expired" : "");
  text += ".";
  if (const auto least = row.least_need())
    text += fmt::format(" Other workloads that fit the evidence would need as little as {}.", human(*least));
  if (study.scenario.trace.empty() && !run.has_settled)
    text += " The hit rate was still moving at the end, so try a longer --duration.";
  if (!study.scenario.trace.empty())
    text += fmt::format(
        " A trace of {} cannot speak for larger sizes, which would hold keys from before it; add --snapshot, or "
        "capture for longer.",
        human(run.duration));
  return text;
}

std::string past_evidence_verdict(const SizedRow& row) {
  const scenarios::Evidence& evidence = row.evidence;
  std::string text =
      fmt::format("The evidence cannot tell: it speaks for sizes up to {}, and none of those is sure to meet this.",
                  human(evidence.largest_maxmemory.value_or(Bytes{})));
  const scenarios::SizeCurve& curve = row.main().curve;
  const auto past =
      std::ranges::partition_point(curve, [&](const SizePoint& point) { return evidence.covers(point.maxmemory); });
  if (past != curve.begin() && !(past - 1)->passes())
    text += fmt::format(" At {} it {}.", human((past - 1)->maxmemory), listed((past - 1)->failures));
  return text + " For a larger node, fit from INFO alone, which gives a range, or from a longer trace.";
}

}  // namespace

std::string objection_to(const Study& study, const Sizing& sizing) {
  const SizedRow& row = sizing.rows[sizing.best];
  const scenarios::Measurement& run = row.main().featured().run;
  if (row.refuses_writes())
    return fmt::format(
        " Do not use it as it is: the server refuses writes from {}. Choose a policy that can evict these keys, or add "
        "--require rejected_writes=0.",
        human(run.get("first_rejected_write_s")));
  if (run.count_findings("maxmemory-unit-slip") > 0 && run.fills_memory() && !sizing.criteria.bounds_hit_rate())
    return " Nothing that is required keeps the cache from shrinking to nothing; add a bound on hit_rate.";
  if (!sizing.criteria.forbids_losses() ||
      (!run.outgrows_limit() && run.count_findings("volatile-few-candidates") == 0))
    return "";
  return fmt::format(
      " It holds only for the {} that were run, at whose end {}. {}, until that stops; if it never does, no size is "
      "enough.",
      human(run.duration),
      run.growth > 0 ? fmt::format("the data still grows by {}", scenarios::hourly(run.growth))
                     : "the data with no TTL still grows",
      study.scenario.trace.empty() ? "Give a longer --duration" : "Capture for longer, or add --snapshot");
}

std::string size_verdict(const Study& study, const Sizing& sizing) {
  const SizedRow& row = sizing.rows[sizing.best];
  if (row.is_past_evidence) return past_evidence_verdict(row);
  if (!row.main().answer) return unreachable_verdict(study, sizing.criteria, row);
  const SizePoint& answer = *row.main().answer;
  const sim::Config config = config_of(with_changes(study.scenario, row.changes));
  constexpr double finest_gap = 1.03;
  const std::optional<SizePoint>& smaller = row.main().just_short;
  const bool is_close = !smaller || share(answer.maxmemory, smaller->maxmemory).value <= finest_gap;
  std::string text = fmt::format(
      "{}{} is the smallest maxmemory {} meets {} with {}{}.", human(answer.maxmemory),
      study.scenario.primaries > 1 ? " a node" : "", is_close ? "that" : "tried that", listed(study.requirements),
      row.changes.empty() ? std::string{config.maxmemory_policy.name} : label_of(row.changes),
      study.growth == 1 ? "" : fmt::format(", at {} times the workload", study.growth));
  if (const std::string objection = objection_to(study, sizing); !objection.empty()) return text + objection;
  if (const Bytes least = *row.least_need(); least < answer.maxmemory)
    text += fmt::format(" The fitted workloads need from {} to that.", human(least));
  if (const double change = share(answer.maxmemory - config.maxmemory, config.maxmemory).value;
      std::abs(change) >= 0.005)
    text += fmt::format(" That is {:.0f}% {} than the present {}.", 100 * std::abs(std::max(change, -0.99)),
                        change > 0 ? "more" : "less", human(config.maxmemory));
  if (!sizing.criteria.bounds_hit_rate() && !std::isnan(answer.run["hit_rate"]))
    text += fmt::format(" The hit rate is then {}.", human(answer.run.get("hit_rate")));
  if (smaller)
    text += fmt::format(" At {} it {}{}.", human(smaller->maxmemory), listed(smaller->failures),
                        is_close ? "" : "; sizes between may pass by chance");
  if (!study.scenario.trace.empty() && answer.run["evicted_keys"] == 0)
    text += fmt::format(" This merely holds all that the trace's {} wrote, and a longer one may need more.",
                        human(answer.run.duration));
  return text;
}

}  // namespace evictsim::reports
