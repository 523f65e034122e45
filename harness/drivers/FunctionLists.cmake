# Reads the drivers' headers for the names of all their functions, so that the simulator and the tap
# answer for every one, whichever version they are built against.

# Writes cuda_functions.inc, with PP_CUDA_FUNCTION(name) for each but cuGetProcAddress;
# cuda_per_thread.inc, the same for the per-thread variants; and cuda_per_thread.ld, a linker script
# that makes those aliases.
function(pp_list_cuda_functions header folder)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX MATCHALL "CUDAAPI +cu[A-Za-z0-9_]+|#define +cu[A-Za-z0-9_]+ +[A-Z_(]*cu[A-Za-z0-9_]+"
    names "${text}")
  string(REGEX MATCHALL "__CUDA_API_PT(SZ|DS)\\(cu[A-Za-z0-9_]+" variants "${text}")
  list(TRANSFORM names REPLACE "^.*[ (]|_pt(sz|ds)$" "")
  list(TRANSFORM variants REPLACE "^.*PTSZ.(.*)" "\\1_ptsz")
  list(TRANSFORM variants REPLACE "^.*PTDS.(.*)" "\\1_ptds")
  foreach(kind names variants)
    list(FILTER ${kind} EXCLUDE REGEX "^cuGetProcAddress")
    list(REMOVE_DUPLICATES ${kind})
    list(TRANSFORM ${kind} REPLACE "^.+$" "PP_CUDA_FUNCTION(\\0)\n" OUTPUT_VARIABLE lines)
    string(CONCAT ${kind}_text ${lines})
  endforeach()
  set(aliases "")
  foreach(variant ${variants})
    string(REGEX REPLACE "_pt..$" "" name ${variant})
    string(APPEND aliases "${variant} = ${name};\n")
  endforeach()
  file(CONFIGURE OUTPUT ${folder}/cuda_functions.inc CONTENT "${names_text}")
  file(CONFIGURE OUTPUT ${folder}/cuda_per_thread.inc CONTENT "${variants_text}")
  file(CONFIGURE OUTPUT ${folder}/cuda_per_thread.ld CONTENT "${aliases}")
endfunction()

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
