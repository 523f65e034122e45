# cmake -DMUTANTS=FOLDER -DSOURCE=FOLDER -DOUTPUT=FOLDER -P ApplyEdits.cmake
#
# For each MUTANTS/*/NAME.mutant, writes OUTPUT/NAME/PATH: SOURCE/PATH with the edits made. Fails if
# an edit fits no place, or more than one. docs/mutants.md gives the format.
#
# C is full of semicolons and brackets, so none of the text may be treated as a list.
cmake_minimum_required(VERSION 3.22)

# Moves all before the first SEPARATOR in the variable FROM to the variable INTO, and drops the
# separator. With no separator, it moves everything.
function(take_until separator from into)
  string(FIND "${${from}}" "${separator}" position)
  string(SUBSTRING "${${from}}" 0 ${position} taken)
  set(remainder "")
  if(position GREATER -1)
    string(LENGTH "${separator}" length)
    math(EXPR position "${position} + ${length}")
    string(SUBSTRING "${${from}}" ${position} -1 remainder)
  endif()
  set(${into} "${taken}" PARENT_SCOPE)
  set(${from} "${remainder}" PARENT_SCOPE)
endfunction()

# Gives one side of an edit: its lines but those marked OTHER, without marks and between newlines.
function(side_of edit other result)
  string(REGEX REPLACE "\n[${other}][^\n]*" "" lines "\n${edit}")
  string(REGEX REPLACE "\n[-+ ]" "\n" lines "${lines}")
  set(${result} "${lines}\n" PARENT_SCOPE)
endfunction()

# Makes the edit in the variable `text`. WHERE names it in an error.
function(apply_edit edit where)
  side_of("${edit}" "+" before)
  side_of("${edit}" "-" after)
  string(FIND "${text}" "${before}" first)
  string(FIND "${text}" "${before}" last REVERSE)
  string(REPLACE "\n" "\n " shown "${before}")
  if("\n${edit}" MATCHES "\n([^-+ \n][^\n]*)")
    message(SEND_ERROR "${where}: no mark begins the line: ${CMAKE_MATCH_1}")
  elseif(before STREQUAL after)
    message(SEND_ERROR "${where}: an edit changes nothing:${shown}")
  elseif(first EQUAL -1)
    message(SEND_ERROR "${where}: an edit no longer applies:${shown}")
  elseif(NOT first EQUAL last)
    message(SEND_ERROR "${where}: an edit applies in more than one place:${shown}")
  endif()
  string(REPLACE "${before}" "${after}" text "${text}")
  set(text "${text}" PARENT_SCOPE)
endfunction()

# An unchanged copy keeps its time, and so is not compiled again.
function(write_if_changed path text)
  if(EXISTS ${path})
    file(READ ${path} earlier)
  endif()
  if(NOT "${earlier}" STREQUAL text)
    file(WRITE ${path} "${text}")
  endif()
endfunction()

function(edit_file name edits)
  take_until("\n" edits path)
  if(NOT path MATCHES "\\.[ch]$" OR edits STREQUAL "")
    message(FATAL_ERROR "${name}: expected a C file or header and then its edits, at: --- ${path}")
  endif()
  file(READ ${SOURCE}/${path} text)
  string(PREPEND text "\n")
  while(NOT edits STREQUAL "")
    take_until("\n@@\n" edits edit)
    string(REGEX REPLACE "\n+$" "" edit "${edit}")
    apply_edit("${edit}" "${name}, in ${path}")
  endwhile()
  string(SUBSTRING "${text}" 1 -1 text)
  write_if_changed(${OUTPUT}/${name}/${path} "${text}")
endfunction()

file(GLOB mutants ${MUTANTS}/*/*.mutant)
foreach(mutant ${mutants})
  get_filename_component(name ${mutant} NAME_WE)
  file(READ ${mutant} files)
  take_until("\n--- " files header)
  if(NOT header MATCHES "^fault: [^\n]+\nclause: [^\n]+\n" OR files STREQUAL "")
    message(SEND_ERROR "${name}: expected a fault, a clause and a file to edit")
  endif()
  while(NOT files STREQUAL "")
    take_until("\n--- " files edits)
    edit_file(${name} "${edits}")
  endwhile()
endforeach()
