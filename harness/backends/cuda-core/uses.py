"""Ordinary use of NVIDIA's cuda.core, for `poolproof check`. It keeps nothing that it makes."""

import threading

from cuda.core import (Device, DeviceMemoryResource, DeviceMemoryResourceOptions, EventOptions,
                       GraphMemoryResource, LaunchConfig, ObjectCode, PinnedMemoryResource,
                       StreamOptions, launch)
from cuda.core.graph import GraphBuilder

PTX = b".version 7.0\n.target sm_50\n.address_size 64\n.visible .entry nop() { ret; }\n"
ONE_THREAD = LaunchConfig(grid=1, block=1)


def order_two_streams(device, kernel):
    first, second = device.create_stream(), device.create_stream(options=StreamOptions(priority=-1))
    timed = EventOptions(timing_enabled=True)
    start = first.record(options=timed)
    launch(first, ONE_THREAD, kernel)
    second.wait(first)
    end = second.record(options=timed)
    end.sync()
    assert end - start >= 0


def copy_through_pools(device):
    stream = device.create_stream()
    own_pool = DeviceMemoryResource(device, DeviceMemoryResourceOptions(max_size=1 << 21))
    source, middle = device.allocate(8, stream=stream), own_pool.allocate(8, stream=stream)
    result = PinnedMemoryResource().allocate(8, stream=stream)
    source.fill(7, stream=stream)
    source.copy_to(middle, stream=stream)
    del source  # freed in stream order, with the copy pending
    middle.copy_to(result, stream=stream)
    stream.sync()


def replay_a_graph(device, kernel):
    calls = []
    builder = device.create_graph_builder().begin_building()
    scratch = GraphMemoryResource(device).allocate(8, stream=builder)
    left, right = builder.split(2)
    scratch.fill(1, stream=left)
    launch(right, ONE_THREAD, kernel)
    builder = GraphBuilder.join(left, right)
    builder.callback(lambda: calls.append(None))
    scratch.close(builder)
    graph, stream = builder.end_building().complete(), device.create_stream()
    graph.launch(stream)
    graph.launch(stream)
    del graph, builder, left, right  # with both launches pending
    stream.sync()
    assert len(calls) == 2


def release_on_another_thread(device):
    stream = device.create_stream()
    made = [device.allocate(8, stream=stream), stream.record(), stream]
    del stream
    other = threading.Thread(target=made.clear)
    other.start()
    other.join()


def main():
    device = Device(0)
    device.set_current()
    kernel = ObjectCode.from_ptx(PTX).get_kernel("nop")
    order_two_streams(device, kernel)
    copy_through_pools(device)
    replay_a_graph(device, kernel)
    release_on_another_thread(device)
    device.sync()


main()
