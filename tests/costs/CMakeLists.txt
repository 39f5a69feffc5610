evictsim_tests(costs unit evictsim::scenarios)
