evictsim_tests(lessons end_to_end evictsim::scenarios)
