# An object library, because nothing refers to the file that adds pp.model.
add_library(pp-model OBJECT modules.c performance.c program_trials.c declare.c)
target_link_libraries(pp-model PRIVATE pp-lua)
file(GLOB modules CONFIGURE_DEPENDS *.lua)
set_source_files_properties(modules.c PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR} OBJECT_DEPENDS "${modules}")
