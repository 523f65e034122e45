# Reads a header with each run of white space, line breaks included, as one space. So how NVIDIA
# happens to lay a declaration out cannot hide it.
function(pp_read_cuda_header variable header)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
  file(READ ${header} text)
  string(REGEX REPLACE "[ \t\r\n\\]+" " " text "${text}")
  string(REPLACE "# define" "#define" text "${text}")
  string(REPLACE "( " "(" text "${text}")
  string(REPLACE " (" "(" text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# Reads cuda.h for the names of all its functions, so that the simulator and the tap answer for every
# one, whichever version they are built against. Further arguments are more names.
#
# Writes cuda_functions.inc, with PP_CUDA_FUNCTION(name) for each but cuGetProcAddress;
# and cuda_per_thread.inc, with PP_CUDA_VARIANT(variant, name) for each per-thread variant.
function(pp_list_cuda_functions header folder)
  pp_read_cuda_header(text ${header})
  string(REGEX MATCHALL "CUDAAPI cu[A-Za-z0-9_]+|#define cu[A-Za-z0-9_]+ [A-Z_(]*cu[A-Za-z0-9_]+"
    names "${text}")
  string(REGEX MATCHALL "__CUDA_API_PT(SZ|DS)\\(cu[A-Za-z0-9_]+" variants "${text}")
  list(TRANSFORM names REPLACE "^.*[ (]|_pt(sz|ds)$" "")
  list(TRANSFORM variants REPLACE "^.*PTSZ.(.*)" "\\1_ptsz")
  list(TRANSFORM variants REPLACE "^.*PTDS.(.*)" "\\1_ptds")
  foreach(symbol ${ARGN})
    if(symbol MATCHES "_pt(sz|ds)$")
      list(APPEND variants ${symbol})
    else()
      list(APPEND names ${symbol})
    endif()
  endforeach()
  foreach(kind names variants)
    list(FILTER ${kind} EXCLUDE REGEX "^cuGetProcAddress")
    list(REMOVE_DUPLICATES ${kind})
    list(TRANSFORM ${kind} REPLACE "^.+$" "PP_CUDA_FUNCTION(\\0)\n" OUTPUT_VARIABLE lines)
    string(CONCAT ${kind}_text ${lines})
  endforeach()
  string(REGEX REPLACE "FUNCTION.([A-Za-z0-9_]+)(_pt..)" "VARIANT(\\1\\2, \\1" variants_text
    "${variants_text}")
  file(CONFIGURE OUTPUT ${folder}/cuda_functions.inc CONTENT "${names_text}")
  file(CONFIGURE OUTPUT ${folder}/cuda_per_thread.inc CONTENT "${variants_text}")
endfunction()
