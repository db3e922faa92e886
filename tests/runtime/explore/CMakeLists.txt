# add_explorer(TARGET RUNTIME_DIR): the explorer, over the state machine in that folder.
function(add_explorer target runtime)
  list(TRANSFORM ONSET_STATE_MACHINE_SOURCES REPLACE ".*/" "${runtime}/" OUTPUT_VARIABLE sources)
  add_executable(${target} explore_test.c fake_port.c program.c search.c ${sources})
  target_include_directories(${target} PRIVATE . ${runtime} ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${target} PRIVATE -O2 -include ${CMAKE_CURRENT_SOURCE_DIR}/interpose.h)
  target_link_options(${target} PRIVATE LINKER:-z,now)
  target_link_libraries(${target} PRIVATE PkgConfig::CMOCKA)
endfunction()

add_explorer(explore ${PROJECT_SOURCE_DIR}/src/runtime)
add_test(NAME runtime.explore COMMAND explore)

# add_mutant(NAME VIOLATION FILE OLD NEW): with OLD replaced, the exploration must find VIOLATION.
function(add_mutant name violation mutated old new)
  set(original ${PROJECT_SOURCE_DIR}/src/runtime)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(GLOB files RELATIVE ${original} ${original}/*.[ch] ${original}/port/port.h)
  list(REMOVE_ITEM files ${mutated})
  foreach(file ${files})
    configure_file(${original}/${file} ${copy}/${file} COPYONLY)
  endforeach()

  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original}/${mutated})
  file(READ ${original}/${mutated} source)
  string(REPLACE "${old}" "${new}" source "${source}")
  file(CONFIGURE OUTPUT ${copy}/${mutated} CONTENT "@source@" @ONLY)

  add_explorer(explore-${name} ${copy})
  set_target_properties(explore-${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME runtime.explore.${name} COMMAND explore-${name} ${violation})
endfunction()

add_mutant(no-wake-on-publish "lost wake-up" guard.h "onset_port_wake_all(&guard->word)" "(void)0")
add_mutant(no-wake-on-roll-back "lost wake-up" guard.c
           "return word == ONSET_GUARD_CONTENDED" "return false")
add_mutant(no-recheck-before-sleep "lost wake-up" guard.c
           "wait(&guard->word, ONSET_GUARD_CONTENDED)" "wait(&guard->word, guard->word)")
add_mutant(no-recheck-after-wake "use before initialization" guard.c
           "sleep_on(guard, word, language);" "sleep_on(guard, word, language); return false;")
add_mutant(no-recheck-of-ring "false ring" ring.c "count_ended_waits() == before" "true")
add_mutant(no-search-for-ring "unreported ring" guard.c "onset_ring_is_closed(self)" "false")
