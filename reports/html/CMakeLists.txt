target_sources(pp-reports PRIVATE assets.c faults.c markup.c page.c plot.c result.c summary.c)
set_source_files_properties(assets.c TARGET_DIRECTORY pp-reports PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR}
  OBJECT_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/page.css;${CMAKE_CURRENT_SOURCE_DIR}/page.js")
