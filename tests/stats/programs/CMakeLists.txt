# Lays out its build tree as LLVM's test-suite does.
cmake_minimum_required(VERSION 3.25)
project(suite LANGUAGES C)

if(NOT LAYOUT)
  add_compile_options(-O2 -save-stats=obj -ftime-report)
  foreach(LAYOUT SingleSource MultiSource)
    add_subdirectory(. ${LAYOUT}/Benchmarks)
  endforeach()
  return()
endif()

function(add_benchmark name)
  add_executable(${name} ${ARGN})
  file(GENERATE OUTPUT $<TARGET_FILE:${name}>.test CONTENT "RUN: %S/${name}\n")
endfunction()

if(LAYOUT STREQUAL SingleSource)
  add_benchmark(sum sum.c)
  add_benchmark(sum_squares sum_squares.c)
else()
  add_benchmark(app sum.c part.c)
endif()
