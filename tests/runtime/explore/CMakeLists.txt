# add_explorer(TARGET RUNTIME_DIR): the explorer, over the state machine in that folder.
function(add_explorer target runtime)
  list(TRANSFORM ONSET_STATE_MACHINE_SOURCES REPLACE ".*/" "${runtime}/" OUTPUT_VARIABLE sources)
  add_executable(${target} atomics.c explore_test.c fake_port.c program.c search.c ${sources})
  target_include_directories(${target} PRIVATE . ${runtime} ${PROJECT_SOURCE_DIR}/runtime/include
                             ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR}/runtime/port/hosted)
  target_compile_definitions(${target} PRIVATE ONSET_PORT_HAS_EPOCHS=1)
  target_compile_options(${target} PRIVATE -O2 -include ${CMAKE_CURRENT_SOURCE_DIR}/interpose.h)
  target_link_options(${target} PRIVATE LINKER:-z,now)
  target_link_libraries(${target} PRIVATE PkgConfig::CMOCKA)
endfunction()

add_explorer(explore ${PROJECT_SOURCE_DIR}/runtime/core)
add_test(NAME runtime.explore COMMAND explore)

# add_mutant(NAME VIOLATION FILE OLD NEW [PREFIX]): with OLD replaced, the exploration must find
# VIOLATION, in an example whose name begins with PREFIX.
function(add_mutant name violation mutated old new)
  set(original ${PROJECT_SOURCE_DIR}/runtime/core)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/${name})
  file(GLOB files RELATIVE ${original} ${original}/*.[ch])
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
  add_test(NAME runtime.explore.${name} COMMAND explore-${name} ${violation} ${ARGN})
endfunction()

add_mutant(no-wake-on-publish "lost wake-up" guard.h "onset_port_wake_all(&guard->word)" "(void)0")
add_mutant(no-wake-on-roll-back "lost wake-up" guard.c
           "return onset_guard_had_sleepers(word)" "return false")
add_mutant(no-recheck-before-sleep "lost wake-up" guard.c
           "wait(&guard->word, contended)" "wait(&guard->word, guard->word)")
add_mutant(no-recheck-after-wake "use before initialization" guard.c
           "sleep_on(guard, word, language);" "sleep_on(guard, word, language); return false;")
add_mutant(no-recheck-of-ring "false ring" ring.c "count_ended_waits() == before" "true")
add_mutant(no-search-for-ring "unreported ring" guard.c "onset_ring_is_closed(self)" "false")
add_mutant(no-count-of-sleepers "lost wake-up" guard.c "count_sleeper(word, 1);" "" epochs)
add_mutant(no-acquire-of-guard "unordered use" guard.c __ATOMIC_ACQUIRE __ATOMIC_RELAXED)
add_mutant(no-acquire-of-epoch "unordered use" epoch.h __ATOMIC_ACQUIRE __ATOMIC_RELAXED epochs)
add_mutant(no-acquire-of-stamp "unordered use" epoch.h __ATOMIC_ACQ_REL __ATOMIC_RELEASE epochs)
add_mutant(no-release-of-stamp "unordered use" epoch.h __ATOMIC_ACQ_REL __ATOMIC_ACQUIRE epochs)
