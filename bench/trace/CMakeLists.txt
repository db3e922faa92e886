# It lies beside the command, so that it finds the agent.
add_executable(bench-trace-process EXCLUDE_FROM_ALL process.c)
target_link_libraries(bench-trace-process PRIVATE onset-core)
onset_strict_warnings(bench-trace-process)
add_dependencies(bench-trace-process onset-agent)
