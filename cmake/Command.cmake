# The onset command and the libraries that it stands on.

find_package(PkgConfig QUIET)
set(onset_missing "")
set(onset_libraries "")

foreach(module IN ITEMS libdw libelf glib-2.0>=2.68 jansson>=2.11 zlib)
  string(REGEX MATCH "^[a-z]+" name ${module})
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(ONSET_${name} QUIET IMPORTED_TARGET ${module})
  endif()
  if(ONSET_${name}_FOUND)
    list(APPEND onset_libraries PkgConfig::ONSET_${name})
  else()
    list(APPEND onset_missing ${module})
  endif()
endforeach()

# These two have no pkg-config file. The second header is new in Zydis 4.
find_library(ONSET_IBERTY_LIBRARY iberty)
find_path(ONSET_IBERTY_INCLUDE libiberty/demangle.h)
find_library(ONSET_ZYDIS_LIBRARY Zydis)
find_path(ONSET_ZYDIS_INCLUDE Zydis/Disassembler.h)
if(NOT ONSET_IBERTY_LIBRARY OR NOT ONSET_IBERTY_INCLUDE)
  list(APPEND onset_missing libiberty)
endif()
if(NOT ONSET_ZYDIS_LIBRARY OR NOT ONSET_ZYDIS_INCLUDE)
  list(APPEND onset_missing Zydis>=4)
endif()

if(onset_missing)
  list(JOIN onset_missing ", " onset_missing)
  message(WARNING "Building the runtime alone, because the onset command needs: ${onset_missing}. "
                  "scripts/setup installs them; -DONSET_BUILD_COMMAND=OFF silences this.")
  return()
endif()

# Everything but the command line, so that tests and fuzzers can link it.
add_library(onset-core STATIC
  src/analysis/baseline.c
  src/analysis/scan/gate.c
  src/analysis/scan/gate_compare.c
  src/analysis/scan/scan.c
  src/base/progress.c
  src/base/text.c
  src/binary/code/code.c
  src/binary/code/flow.c
  src/binary/code/graph.c
  src/binary/code/references.c
  src/binary/code/x86.c
  src/binary/dwarf/debug_info.c
  src/binary/dwarf/definitions.c
  src/binary/dwarf/statements.c
  src/binary/entries.c
  src/binary/file/archive.c
  src/binary/file/elf_image.c
  src/binary/file/elf_relocations.c
  src/binary/file/elf_symbols.c
  src/binary/file/image.c
  src/binary/file/pe.c
  src/binary/file/pe_dwarf.c
  src/binary/file/pe_symbols.c
  src/binary/file/relocations.c
  src/binary/file/symbols.c
  src/binary/lookup/debug_file.c
  src/binary/lookup/library_cache.c
  src/binary/lookup/loader.c
  src/binary/lookup/pe_loader.c
  src/binary/model/activity.c
  src/binary/model/binary.c
  src/binary/model/elf_routines.c
  src/binary/model/first_use.c
  src/binary/model/judge.c
  src/binary/model/locations.c
  src/binary/model/macros.c
  src/binary/model/msvc_statics.c
  src/binary/model/ownership.c
  src/binary/model/pe_routines.c
  src/binary/model/probe.c
  src/binary/model/routines.c
  src/binary/model/side_effects.c
  src/binary/model/source.c
  src/binary/model/startup.c
  src/binary/model/variables.c
  src/binary/msvc_names.c
  src/binary/names.c
  src/report/json.c
  src/report/output.c
  src/report/scan/gate_text.c
  src/report/scan/json.c
  src/report/scan/lists.c
  src/report/scan/text.c
  src/report/scan/words.c)
target_include_directories(onset-core PUBLIC src)
target_include_directories(onset-core SYSTEM PRIVATE ${ONSET_IBERTY_INCLUDE} ${ONSET_ZYDIS_INCLUDE})
target_compile_definitions(onset-core PUBLIC _GNU_SOURCE)
target_link_libraries(onset-core
  PUBLIC ${onset_libraries}
  PRIVATE ${ONSET_IBERTY_LIBRARY} ${ONSET_ZYDIS_LIBRARY})
onset_strict_warnings(onset-core)

add_executable(onset-cli src/cli/main.c src/cli/outputs.c src/cli/scan.c)
add_executable(Onset::cli ALIAS onset-cli)
set_target_properties(onset-cli PROPERTIES OUTPUT_NAME onset EXPORT_NAME cli)
target_compile_definitions(onset-cli PRIVATE ONSET_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(onset-cli PRIVATE onset-core)
onset_strict_warnings(onset-cli)
install(TARGETS onset-cli EXPORT OnsetTargets RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
