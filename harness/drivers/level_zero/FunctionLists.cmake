# Reads the headers for the names of all their functions, so that the simulator and the tap answer for
# every one, whichever version they are built against.
#
# Writes level_zero_tables.inc, with PP_ZE_TABLE(getter, PP_ZE_FUNCTION(name)...) for each of the
# core API's dispatch tables, and PP_ZE_TOOL_TABLE(getter, ...) for the tool and management ones;
# and level_zero_version.h, which says which version those are of.
function(pp_list_level_zero_tables include folder)
  set(tables "")
  foreach(prefix ze zet zes)
    set(header ${include}/level_zero/${prefix}_ddi.h)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} text)
    string(REGEX MATCHALL "\n +${prefix}_pfn[A-Za-z0-9]+_t +pfn|\n${prefix}Get[A-Za-z]+ProcAddrTable"
      parts "${text}")
    string(REGEX REPLACE "^ze[ts]$" "TOOL_" kind ${prefix})
    string(REPLACE "ze" "" kind ${kind})
    set(entries "")
    foreach(part ${parts})
      if(part MATCHES "_pfn([A-Za-z0-9]+)_t")
        string(APPEND entries "\n  PP_ZE_FUNCTION(${prefix}${CMAKE_MATCH_1})")
      else()
        string(STRIP ${part} getter)
        string(APPEND tables "PP_ZE_${kind}TABLE(${getter},${entries})\n")
        set(entries "")
      endif()
    endforeach()
  endforeach()
  file(CONFIGURE OUTPUT ${folder}/level_zero_tables.inc CONTENT "${tables}")

  file(STRINGS ${include}/level_zero/ze_api.h current REGEX "ZE_API_VERSION_CURRENT = ")
  string(REGEX MATCH "\\( *1, *([0-9]+) *\\)" current "${current}")
  file(CONFIGURE OUTPUT ${folder}/level_zero_version.h
    CONTENT "#define PP_ZE_MINOR_VERSION ${CMAKE_MATCH_1}\n")
endfunction()
