pp_vendor_root(onnxruntime)
if(NOT root)
  return()
endif()
pp_vendor_header(headers onnxruntime_c_api.h include/onnxruntime include/onnxruntime/core/session)
pp_vendor_library(library onnxruntime)

add_library(pp-onnxruntime INTERFACE IMPORTED)
target_include_directories(pp-onnxruntime INTERFACE ${headers})
target_link_libraries(pp-onnxruntime INTERFACE ${library})

poolproof_add_backend(onnxruntime
  SOURCES adapter.c callbacks.c model.c ort_api.c session.c thread_pool.c LIBRARIES pp-onnxruntime)
pp_add_fault_programs(onnxruntime pp-onnxruntime)
