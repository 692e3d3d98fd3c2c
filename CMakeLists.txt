# For FetchContent and add_subdirectory: it only defines heddle::heddle. Meson builds everything else.
cmake_minimum_required(VERSION 3.22...3.31)
project(heddle LANGUAGES NONE)

include(cmake/heddle-target.cmake)
heddle_add_target("${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/kernels")
