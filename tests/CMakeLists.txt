add_subdirectory(runtime)

if(TARGET Onset::cli)
  add_subdirectory(scan)
endif()
