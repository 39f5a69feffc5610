#include "cli/study_command.hpp"

namespace evictsim::cli {
namespace {

int run_comparison(const Arguments& arguments) {
  scenarios::Study study = study_from(arguments, "compare");
  study.with_yardsticks = arguments.has("--yardsticks");
  return conduct(arguments, study);
}

}  // namespace

Command compare_command() {
  const Option yardsticks{.name = "--yardsticks", .help = "Add exact-lru and belady, to show how much is left to gain"};
  return {.name = "compare",
          .summary = "Set configurations side by side: which is better, and is the difference real?",
          .examples =
              {{"Every policy", "evictsim compare zipf"},
               {"Two policies at two sizes; the first row is the baseline",
                "evictsim compare zipf --vary maxmemory=32mb,16mb --vary maxmemory-policy=allkeys-lru,allkeys-lfu"}},
          .options = study_options({vary_option(), yardsticks, require_option(), seeds_option()}),
          .run = run_comparison};
}

}  // namespace evictsim::cli
