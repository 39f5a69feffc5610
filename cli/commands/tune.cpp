#include "cli/study_command.hpp"
#include "scenarios/fields.hpp"

namespace evictsim::cli {
namespace {

int run_tuning(const Arguments& arguments) {
  scenarios::Study study = study_from(arguments, "tune");
  if (const auto amounts = arguments.text("--jitter")) study.jitters = scenarios::split_list(*amounts);
  study.jitter_direction = sim::lower_case(arguments.text("--jitter-direction").value_or(""));
  // The search passes over changes that cannot be made, so a misspelt one must be refused here.
  scenarios::Scenario probe{.families = {{.name = "any"}}};
  for (const std::string& amount : study.jitters) set_field(probe, "any.ttl_jitter", amount, "--jitter");
  if (!study.jitter_direction.empty())
    set_field(probe, "any.jitter_direction", study.jitter_direction, "--jitter-direction");
  return conduct(arguments, study);
}

}  // namespace

Command tune_command() {
  const Option jitter{.name = "--jitter",
                      .value_name = "A,B",
                      .help = "The TTL jitters to try, smallest first, as shares or times; by default 0.05,0.1,0.2"};
  const Option direction{.name = "--jitter-direction",
                         .value_name = "WAY",
                         .help = "Which way jitter may move a TTL",
                         .choices = {"both", "shorter", "longer"}};
  return {.name = "tune",
          .summary = "Find the smallest change of policy, sampling, expiry or TTL jitter that helps",
          .examples = {{"Is anything worth changing?", "evictsim tune zipf"},
                       {"Tame a mass expiry without lengthening any TTL",
                        "evictsim tune mass-expiry --require 'peak_misses_per_s<=150' --jitter-direction shorter"}},
          .options = study_options({require_option(), jitter, direction, seeds_option()}),
          .run = run_tuning};
}

}  // namespace evictsim::cli
