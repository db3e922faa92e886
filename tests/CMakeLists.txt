if(TARGET Onset::cli)
  add_subdirectory(scan)
endif()
