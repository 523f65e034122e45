file(GLOB sources CONFIGURE_DEPENDS *.c)
poolproof_add_backend(reference SOURCES ${sources} INSTRUMENT poolproof-reference)
