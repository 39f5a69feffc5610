cmake_minimum_required(VERSION 4.4)
project(hit_rate LANGUAGES CXX)

find_package(evictsim 0.1 REQUIRED)
add_executable(hit_rate hit_rate.cpp)
target_link_libraries(hit_rate PRIVATE evictsim::sim)
