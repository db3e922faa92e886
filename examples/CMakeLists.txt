# add_example(NAME OUTPUT SOURCES ARGUMENT...): builds it, and tests that it prints OUTPUT.
function(add_example name output sources)
  add_executable(example-${name} ${sources})
  onset_strict_warnings(example-${name})
  target_link_libraries(example-${name} PRIVATE Onset::onset)
  add_test(NAME example.${name} COMMAND example-${name} ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${output}")
endfunction()

set(in_order "^machine has [0-9]+ cores. pool has [1-9][0-9]* workers. main sees [1-9]")
add_example(regex "^compiling the regex\n +2 functions in table.c\n +4 functions in buffer.c\n$"
            regex.c table.c buffer.c)
add_example(machine-first ${in_order} "order/machine.c;order/pool.c")
add_example(pool-first ${in_order} "order/pool.c;order/machine.c")
add_example(table "is cbf43926" table.c 123456789)
add_example(buffer "ONE.*TWO|TWO.*ONE" buffer.c one two)

# A program that knows nothing of Onset, for scripts/run to preload the drop-in into.
add_executable(example-deadlock ../tests/cases/two-statics-two-threads/main.cpp)
target_link_libraries(example-deadlock PRIVATE -pthread)

add_executable(example-order-bug order-bug/main.cpp order-bug/paths.cpp)
if(TARGET onset-agent)
  add_test(NAME example.order-bug COMMAND onset-cli check -- $<TARGET_FILE:example-order-bug>)
  set_tests_properties(example.order-bug PROPERTIES
    PASS_REGULAR_EXPRESSION "`data_dir` is read before it is initialized")
endif()
