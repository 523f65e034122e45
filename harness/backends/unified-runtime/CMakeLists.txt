pp_vendor_root(unified-runtime)
if(NOT root OR NOT TARGET PkgConfig::LEVEL_ZERO)
  return()
endif()
pp_vendor_header(headers ur_api.h include/sycl include/unified-runtime)
pp_vendor_library(library ur_loader)
get_filename_component(folder ${library} DIRECTORY)

add_library(pp-unified-runtime INTERFACE IMPORTED)
target_include_directories(pp-unified-runtime INTERFACE ${headers})
target_compile_definitions(pp-unified-runtime INTERFACE UR_LIBRARY_FOLDER="${folder}")
target_compile_features(pp-unified-runtime INTERFACE c_std_23) # ur_api.h has [[attributes]]
target_link_libraries(pp-unified-runtime INTERFACE ${library})
# It needs a newer Level Zero loader than Debian 12's. Loading that with the plug-in makes it the
# one that the whole process uses.
if(EXISTS ${folder}/libze_loader.so.1)
  target_link_libraries(pp-unified-runtime INTERFACE
    -Wl,--push-state,--no-as-needed ${folder}/libze_loader.so.1 -Wl,--pop-state)
endif()

poolproof_add_backend(unified-runtime SOURCES adapter.c event_pool.c library.c
  LIBRARIES pp-unified-runtime)
pp_add_fault_programs(unified-runtime pp-unified-runtime pp-driver-headers)
