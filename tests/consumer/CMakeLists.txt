# A user's project. It fetches heddle if HEDDLE_URL is set, and else finds an installed one.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(HEDDLE_URL)
  include(FetchContent)
  FetchContent_Declare(heddle GIT_REPOSITORY "${HEDDLE_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(heddle)
else()
  find_package(heddle 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE heddle::heddle)

if(WITH_KERNEL)
  enable_language(CUDA)
  target_sources(consumer PRIVATE kernel.cu)
  target_compile_definitions(consumer PRIVATE WITH_KERNEL)
endif()
