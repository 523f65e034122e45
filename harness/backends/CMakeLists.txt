include(PoolproofBackend.cmake)
include(Vendors.cmake)

# `--backend NAME` looks here for NAME.so.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/poolproof/backends)
pp_add_folders(reference pthreadpool tbb onnxruntime unified-runtime cccl)
