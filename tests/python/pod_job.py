"""Pods on mpi4py's communicators, for three ranks of mpirun."""

import threading
import unittest

import numpy as np
from mpi4py import MPI
from support import FAIL, INCREASE, child_program, one_task

import rondo

HOST = child_program("host")
world = MPI.COMM_WORLD
raises = unittest.TestCase().assertRaisesRegex


def make_pod(communicator):
    return rondo.Worker(1, level="pod", child_count=1, communicator=communicator)


def orchestrate(orch, total, *parts):
    for rank in range(orch.child_count):
        orch.submit(HOST, parts[rank], INCREASE, 10**rank)
    rondo.submit_collective(orch, "all_reduce", parts)
    rondo.submit_collective(orch, "broadcast", parts[:1], [total])


def add_up(pod):
    """The result is in the pod's own memory."""
    parts = [pod.malloc(2, np.int64, space=1 + rank) for rank in range(pod.child_count)]
    for part in parts:
        pod.copy(part, np.array([0, 1000]))
    with raises(rondo.InvalidArgumentError, r"Worker\.copy"):
        parts[0].numpy()
    total = pod.malloc(1 << 20, np.int64).numpy()[-2:]
    pod.bind(orchestrate, [HOST]).run(total, *parts)
    return total


def ranks_follow_the_communicator():
    backwards = world.Split(key=-world.rank)
    with make_pod(backwards) as pod:
        assert (pod.rank, pod.child_count) == (2 - world.rank, 3)
        if pod.rank == 0:
            world.barrier()
            total = add_up(pod)
            with raises(rondo.KernelFailedError, r"rank 1.*xx\$"):
                one_task(pod, HOST, targets=1).run(FAIL, 7, 3)
            with raises(rondo.InvalidArgumentError, "plugin"):
                one_task(pod, rondo.Program(lambda orch: None))
        else:
            with raises(rondo.InvalidStateError, "only serves"):
                pod.malloc(1, np.int64)
            # Unless serving releases the GIL, this rank never reaches the barrier.
            late_barrier = threading.Timer(0.05, world.barrier)
            late_barrier.start()
            pod.serve()
            late_barrier.join()
    world.barrier()  # The array must not keep the other ranks serving.
    assert backwards.rank != 0 or total.tolist() == [111, 3111]


def closing_serves_and_pods_stand_side_by_side():
    half = world.Split(color=world.rank // 2)
    with make_pod(half.py2f()) as pod:
        if pod.rank == 0:
            assert add_up(pod).tolist() == ([11, 2011] if half.size == 2 else [1, 1001])


with raises(rondo.InvalidArgumentError, "live communicator"):
    make_pod(MPI.COMM_NULL)
ranks_follow_the_communicator()
closing_serves_and_pods_stand_side_by_side()
with rondo.Worker(level="pod", communicator=MPI.COMM_WORLD) as pod:
    if pod.rank != 0:
        pod.serve()
left_open = make_pod(None)  # It must end before MPI does.
