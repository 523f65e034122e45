pp_add_bats_tests(script.bats)
pp_add_bats_tests(faults.bats pthreadpool.bats tbb.bats onnxruntime.bats unified-runtime.bats
  cccl.bats SLOW)
