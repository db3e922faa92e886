add_subdirectory(runtime)

if(TARGET Onset::cli)
  add_subdirectory(scan)
endif()
if(TARGET onset-agent)
  add_subdirectory(trace)
  add_subdirectory(check)
endif()
