# onset trace and onset check: the agent that goes into a program, and the command's side of it.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  message(STATUS "Leaving out onset trace and onset check, whose agent is for x86-64")
  return()
endif()
enable_language(ASM)

file(GLOB_RECURSE agent_sources CONFIGURE_DEPENDS src/agent/*.c src/agent/*.S)
add_library(onset-agent MODULE ${agent_sources})
set_target_properties(onset-agent PROPERTIES PREFIX "")
target_include_directories(onset-agent PRIVATE src/agent)
target_compile_definitions(onset-agent PRIVATE _GNU_SOURCE)
onset_strict_warnings(onset-agent)
# It links nothing, has no thread pointer to rely on, and leaves the program's vector registers be.
target_compile_options(onset-agent PRIVATE -O2 -ffreestanding -fno-stack-protector -U_FORTIFY_SOURCE
  -fno-sanitize=all -fno-lto -fno-strict-aliasing -mgeneral-regs-only -fasynchronous-unwind-tables)
target_link_options(onset-agent PRIVATE -nostdlib -fno-sanitize=all
  LINKER:-z,defs,-z,noexecstack,-z,norelro,-z,noseparate-code,-Bsymbolic,-e,static_entry)

set(agent_dir ${CMAKE_INSTALL_LIBDIR}/onset)
file(RELATIVE_PATH agent_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/onset)
set_target_properties(onset-agent PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:onset-cli>/${agent_from_bin})
install(TARGETS onset-agent LIBRARY DESTINATION ${agent_dir})
add_dependencies(onset-cli onset-agent)

target_compile_definitions(onset-core PUBLIC ONSET_AGENT_FROM_BIN="${agent_from_bin}"
                                      PRIVATE ONSET_VERSION_TEXT="${PROJECT_VERSION}")
target_sources(onset-core PRIVATE
  src/analysis/check/bodies.c
  src/analysis/check/checker.c
  src/analysis/check/coverage.c
  src/analysis/check/findings.c
  src/analysis/check/handlers.c
  src/analysis/check/hangs.c
  src/analysis/check/live.c
  src/analysis/check/modules.c
  src/analysis/check/object.c
  src/analysis/check/order.c
  src/analysis/check/order_words.c
  src/analysis/check/plan.c
  src/analysis/check/races.c
  src/analysis/check/reach.c
  src/analysis/check/recursion.c
  src/analysis/check/sleepers.c
  src/analysis/check/sources.c
  src/analysis/check/stacks.c
  src/analysis/check/standstill.c
  src/analysis/check/startup.c
  src/analysis/check/subjects.c
  src/analysis/check/teardown.c
  src/analysis/check/thread_locals.c
  src/analysis/check/words.c
  src/analysis/run/history.c
  src/analysis/run/models.c
  src/analysis/run/omissions.c
  src/analysis/run/spans.c
  src/analysis/trace/events.c
  src/analysis/trace/medians.c
  src/analysis/trace/naming.c
  src/analysis/trace/timeline.c
  src/binary/dwarf/inlining.c
  src/binary/model/bare_guards.c
  src/binary/model/paths.c
  src/launch/checked_run.c
  src/launch/follow.c
  src/launch/inject.c
  src/launch/launch.c
  src/launch/program.c
  src/launch/run.c
  src/launch/signals.c
  src/launch/start.c
  src/launch/stepping.c
  src/launch/watchpoints.c
  src/report/check/html.c
  src/report/check/json.c
  src/report/check/sarif.c
  src/report/check/text.c
  src/report/html.c
  src/report/trace/chrome.c
  src/report/trace/html.c
  src/report/trace/json.c
  src/report/trace/list.c
  src/report/trace/summary.c
  src/report/trace/text.c
  src/report/trace/words.c)
target_sources(onset-cli PRIVATE
  src/cli/check.c
  src/cli/trace.c
  src/cli/watching.c)

# The assembler embeds the parts of the HTML reports, unseen by the compiler's list of dependencies.
file(GLOB html_parts CONFIGURE_DEPENDS src/report/page/* src/report/*/page/*)
file(GLOB html_sources CONFIGURE_DEPENDS src/report/html.c src/report/*/html.c)
set_source_files_properties(${html_sources} PROPERTIES
  OBJECT_DEPENDS "${html_parts}"
  COMPILE_DEFINITIONS ONSET_HTML_DIR="${PROJECT_SOURCE_DIR}/src/report")
