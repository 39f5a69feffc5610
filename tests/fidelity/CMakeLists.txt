evictsim_tests(fidelity fidelity evictsim::live)
add_dependencies(fidelity_tests evictsim)
