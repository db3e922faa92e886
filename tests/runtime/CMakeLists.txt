add_subdirectory(explore)

add_executable(api-test api_test.c)
target_link_libraries(api-test PRIVATE Onset::onset PkgConfig::CMOCKA)
add_test(NAME runtime.api COMMAND api-test)

# The other tests build programs against an install, as a user does.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/prefix)
add_test(NAME runtime.install
         COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
set_tests_properties(runtime.install PROPERTIES FIXTURES_SETUP install)

foreach(suite behaviour drop_in header modules package)
  add_test(NAME runtime.${suite} COMMAND Python3::Interpreter -B -m unittest -v test_${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(runtime.${suite} PROPERTIES
    FIXTURES_REQUIRED install ENVIRONMENT ONSET_PREFIX=${prefix})
endforeach()
