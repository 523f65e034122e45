# The probe stands in for other allocators, and serves their entry points from its own heap.
set(entry_points jemalloc.c mimalloc.c operator_new.c)
target_sources(poolproof-probe PRIVATE ${entry_points} callers_symbol.c look_up.c)
set_source_files_properties(${entry_points} TARGET_DIRECTORY poolproof-probe
  PROPERTIES COMPILE_OPTIONS "-fexceptions;-fsemantic-interposition;-Wno-missing-prototypes")
set_source_files_properties(look_up.c TARGET_DIRECTORY poolproof-probe
  PROPERTIES COMPILE_OPTIONS "-O2;-foptimize-sibling-calls")

# What the other forms of new and delete are built on, and an explored program may replace.
foreach(name malloc aligned_alloc free _Znwm _ZnwmSt11align_val_t _ZdlPv _ZdlPvSt11align_val_t
    _ZdaPv _ZdaPvSt11align_val_t)
  target_link_options(poolproof-probe PRIVATE LINKER:--export-dynamic-symbol=${name})
endforeach()
