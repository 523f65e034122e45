# Writes cudart_functions.inc, with PP_CUDART_FUNCTION(name) for each of the runtime's functions;
# cudart_per_thread.inc, with PP_CUDART_VARIANT(variant, name) for each per-thread variant; and
# cudart_errors.inc, with PP_CUDART_ERROR(name, number) for each error.
function(pp_list_cudart include folder)
  set(more ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.txt)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${more})
  file(STRINGS ${more} symbols REGEX "^[^#]")
  string(REPLACE " " ";" symbols "${symbols}")

  pp_read_cuda_header(text ${include}/cuda_runtime_api.h)
  string(REGEX MATCHALL "(CUDARTAPI |__CUDART_API_PT..\\()cuda[A-Za-z0-9_]+" declared "${text}")
  list(TRANSFORM declared REPLACE "^CUDARTAPI " "")
  list(TRANSFORM declared REPLACE "^.*PTSZ.(.*)" "\\1_ptsz")
  list(TRANSFORM declared REPLACE "^.*PTDS.(.*)" "\\1_ptds")
  list(APPEND symbols ${declared})

  list(TRANSFORM symbols REPLACE "_pt(sz|ds)$" "" OUTPUT_VARIABLE functions)
  list(TRANSFORM functions REPLACE "^.+$" "PP_CUDART_FUNCTION(\\0)\n")
  set(per_thread ${symbols})
  list(FILTER per_thread INCLUDE REGEX "_pt(sz|ds)$")
  list(TRANSFORM per_thread REPLACE "^(.+)_pt..$" "PP_CUDART_VARIANT(\\0, \\1)\n")

  pp_read_cuda_header(text ${include}/driver_types.h)
  string(REGEX MATCHALL "cuda(Success|Error[A-Za-z0-9]+) = [0-9]+" errors "${text}")
  list(TRANSFORM errors REPLACE "^(.+) = (.+)$" "PP_CUDART_ERROR(\\1, \\2)\n")

  foreach(kind functions per_thread errors)
    list(REMOVE_DUPLICATES ${kind})
    string(CONCAT lines ${${kind}})
    file(CONFIGURE OUTPUT ${folder}/cudart_${kind}.inc CONTENT "${lines}")
  endforeach()
endfunction()
