evictsim_tests(incidents unit evictsim::scenarios)
