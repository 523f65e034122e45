"""A buffer that was allocated in a capture is freed, although its graph never ran and is gone.

An exception in the middle of a capture leads to this.
"""

from cuda.core import Device, GraphMemoryResource

device = Device(0)
device.set_current()
builder = device.create_graph_builder().begin_building()
buffer = GraphMemoryResource(device).allocate(8, stream=builder)
builder.close()
print("the capture is abandoned", flush=True)
del buffer
