evictsim_tests(fidelity fidelity evictsim::live)
