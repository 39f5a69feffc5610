evictsim_tests(sim unit evictsim::sim)
