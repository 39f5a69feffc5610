file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC doctest::doctest fmt::fmt)
target_compile_options(test_support PRIVATE -O0)
# Debian 12's doctest uses __COUNTER__ and, under Clang, includes <ciso646>, which warns.
target_compile_options(test_support PUBLIC "$<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions;-Wno-#warnings>")
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
evictsim_strict(test_support)
target_compile_definitions(test_support PRIVATE EVICTSIM_PROGRAM_FOLDER="${PROJECT_BINARY_DIR}"
                                        PUBLIC EVICTSIM_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
