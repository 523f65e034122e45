"""Dropping the last reference to loaded code does not unload its library."""

import gc

from cuda.bindings import driver
from cuda.core import Device, ObjectCode

PTX = b".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry nop() { ret; }\n"

Device(0).set_current()
library = int(ObjectCode.from_ptx(PTX).handle)
gc.collect()
status, _ = driver.cuLibraryGetKernel(driver.CUlibrary(library), b"nop")
if status == driver.CUresult.CUDA_SUCCESS:
    print("the library is still loaded")
