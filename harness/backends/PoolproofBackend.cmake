# poolproof_add_backend(NAME SOURCES file... [LIBRARIES target...] [INSTRUMENT target...])
#
# Builds the plug-in NAME.so as the target NAME-backend. INSTRUMENT names static libraries of this
# build that hold the code under test; they are linked like LIBRARIES.
function(poolproof_add_backend name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;INSTRUMENT")
  add_library(${name}-backend MODULE ${arg_SOURCES})
  target_link_libraries(${name}-backend PRIVATE poolproof-backend ${arg_INSTRUMENT} ${arg_LIBRARIES})
  target_link_options(${name}-backend PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${name}-backend PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden)
endfunction()
