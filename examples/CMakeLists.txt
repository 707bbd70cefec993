# Builds the examples against an installed gibbsite: cmake -B build -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.18)
project(gibbsite_examples LANGUAGES C)

if(NOT TARGET gibbsite::gibbsite)
  find_package(gibbsite REQUIRED)
endif()

foreach(example digits wells)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE gibbsite::gibbsite)
endforeach()
