evictsim_tests(fit unit evictsim::scenarios)
