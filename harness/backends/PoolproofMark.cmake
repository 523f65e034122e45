# Writes MARK, a source file for an ELF note whose owner is "Poolproof". With TWIN, the path of a
# twin, the note has type 1 and holds its build id. Without, it has type 2 and marks a twin.
set(type 2)
set(bytes "")
if(TWIN)
  set(type 1)
  file(READ ${TWIN} head HEX LIMIT 65536)
  # A note of 20 bytes, of type NT_GNU_BUILD_ID, from "GNU".
  if(NOT head MATCHES "040000001400000003000000474e5500(.*)")
    message(FATAL_ERROR "${TWIN} has no SHA-1 build id; take --build-id out of its link options")
  endif()
  string(SUBSTRING ${CMAKE_MATCH_1} 0 40 bytes)
  string(REGEX REPLACE ".." ".byte 0x\\0; " bytes ${bytes})
endif()
file(CONFIGURE OUTPUT ${MARK} @ONLY CONTENT [[
__asm__(".pushsection .note.poolproof, \"a\", %note; .balign 4; .long 10, 2f - 1f, @type@\n"
        ".asciz \"Poolproof\"; .balign 4; 1: @bytes@\n"
        "2: .popsection");
]])
