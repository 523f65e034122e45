pp_add_unit_test(session SOURCES session.c LIBRARIES poolproof-reference)
