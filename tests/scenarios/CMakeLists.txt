evictsim_tests(scenarios unit evictsim::scenarios)
