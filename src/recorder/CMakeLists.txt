# The recorder for real MPI libraries: what the commands need of it, the library that is preloaded, and a package of
# sources from which a cluster builds it alone.
file(GLOB files CONFIGURE_DEPENDS *.c)
add_library(smpi3_recorder STATIC ${files})
target_link_libraries(smpi3_recorder PRIVATE smpi3_base smpi3_trace PkgConfig::GLIB)

set(src ${PROJECT_SOURCE_DIR}/src)
set(generated ${PROJECT_BINARY_DIR}/generated)
file(GLOB sources CONFIGURE_DEPENDS *.[ch] library/*.[ch] without_glib/*.h ${src}/base/int_map.[ch]
  ${src}/smpi3/record/spelling.[ch] ${src}/smpi3/record/words.[ch] ${src}/trace/steps/*.[ch]
  ${src}/trace/common/line_coder.[ch])
list(APPEND sources ${src}/smpi3/core/parameters.h ${src}/smpi3/bindings/abi/extensions.h ${src}/trace/common/format.h)
set(tables ${generated}/recorder/functions.c ${generated}/recorder/exports.c)
set_source_files_properties(${tables} PROPERTIES GENERATED ON)

# It runs in programs that were built without the sanitizers.
add_library(smpi3_record MODULE ${sources} ${tables})
add_dependencies(smpi3_record smpi3_generated)
target_include_directories(smpi3_record PRIVATE without_glib ${PROJECT_BINARY_DIR}/include)
target_compile_options(smpi3_record PRIVATE -fno-sanitize=all)
target_link_options(smpi3_record PRIVATE -fno-sanitize=all LINKER:--no-undefined)
target_link_libraries(smpi3_record PRIVATE -pthread ${CMAKE_DL_LIBS})

# Only the package links it.
add_library(smpi3_record_main OBJECT standalone/main.c)
target_include_directories(smpi3_record_main PRIVATE without_glib)

set(stage ${CMAKE_CURRENT_BINARY_DIR}/smpi3-record)
set(package ${PROJECT_BINARY_DIR}/share/smpi3/smpi3-record.tar.gz)
list(APPEND sources ${CMAKE_CURRENT_SOURCE_DIR}/standalone/main.c)
set(copies)
function(add_to_package path place)
  get_filename_component(directory ${stage}/${place} DIRECTORY)
  set(copies ${copies} COMMAND ${CMAKE_COMMAND} -E make_directory ${directory}
    COMMAND ${CMAKE_COMMAND} -E copy ${path} ${stage}/${place} PARENT_SCOPE)
endfunction()
foreach(path IN LISTS sources)
  file(RELATIVE_PATH place ${PROJECT_SOURCE_DIR} ${path})
  add_to_package(${path} ${place})
endforeach()
add_to_package(${generated}/recorder/functions.c src/generated/functions.c)
add_to_package(${generated}/recorder/exports.c src/generated/exports.c)
add_to_package(${PROJECT_SOURCE_DIR}/include/mpi.h include/mpi.h)
add_to_package(${PROJECT_BINARY_DIR}/include/smpi3/mpi_functions.h include/smpi3/mpi_functions.h)
add_to_package(${CMAKE_CURRENT_SOURCE_DIR}/standalone/Makefile Makefile)
add_to_package(${PROJECT_SOURCE_DIR}/docs/recording.md README.md)
# The package has no other page of the manual, so links become their text.
add_custom_command(OUTPUT ${package} VERBATIM
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${stage} ${copies}
  COMMAND sed -i -E [=[s/\[([^]]*)\]\([^)]*\)/\1/g]=] ${stage}/README.md
  COMMAND ${CMAKE_COMMAND} -E tar czf ${package} smpi3-record
  DEPENDS ${sources} ${generated}/c.stamp standalone/Makefile ${PROJECT_SOURCE_DIR}/docs/recording.md
  COMMENT "Packing the recorder's sources")
add_custom_target(smpi3_record_package ALL DEPENDS ${package})
add_dependencies(smpi3_record_package smpi3_generated)
install(FILES ${package} DESTINATION share/smpi3)
