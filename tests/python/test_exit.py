"""The interpreter shuts down while runs, workers and threads are still about."""

from support import run_script


def test_exit_and_fork_with_runs_in_progress():
    done = run_script("""
        import os, sys, threading, time, warnings, rondo

        @rondo.kernel(takes_call=True)
        def linger(call):
            begun.release()
            while not call.cancelled:
                time.sleep(0.001)

        def bind():
            return rondo.Worker(3).bind(lambda orch: orch.submit(linger, blocks=2), [linger])

        def run_quietly():
            try:
                bind().run()
            except rondo.CancelledError:
                pass

        begun = threading.Semaphore(0)
        kept = bind()
        run = kept.start()
        bind().start()
        threading.Thread(target=run_quietly, daemon=True).start()
        for _ in range(6):
            begun.acquire()
        warnings.simplefilter("ignore", DeprecationWarning)
        if os.fork() == 0:
            try:
                kept.run()
            except rondo.InvalidStateError as error:
                print(error)
            sys.exit()
        assert os.wait()[1] == 0
    """)
    assert (done.returncode, done.stderr) == (0, "")
    assert "inherited over fork" in done.stdout


def test_a_daemon_thread_returns_from_its_run_during_shutdown():
    done = run_script("""
        import os, sys, threading, time, numpy, rondo
        from support import ENDLESS, wait_until

        class Linger:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)

        bound = rondo.Worker(1).bind_plugin(os.environ["RONDO_TEST_PLUGIN"], "one")
        begun = numpy.zeros(1, numpy.int32)
        threading.Thread(target=bound.run, args=(begun, ENDLESS), daemon=True).start()
        wait_until(begun.any)
        # Exit cancels the run without waiting, so that the thread comes back too late.
        rondo._memory.WorkerHandle.await_runs = lambda self: None
        sys.setswitchinterval(1000)
        sys.modules["linger"] = Linger()
    """)
    assert (done.returncode, done.stderr) == (0, "")


# Before 3.11.6, a thread that has yet to begin at shutdown reads its freed state.
def test_no_thread_for_a_dropped_run_is_left_to_begin_during_shutdown():
    done = run_script("""
        import _thread, os, sys, numpy, rondo
        from support import ENDLESS

        bound = rondo.Worker(2).bind_plugin(os.environ["RONDO_TEST_PLUGIN"], "one")
        kept = bound.start(numpy.zeros(1, numpy.int32), ENDLESS)
        sys.setswitchinterval(1000)
        bound.start(numpy.zeros(1, numpy.int32), ENDLESS)
        assert _thread._count() == 1
        _thread.start_new_thread = lambda *args, write=os.write: write(2, b"a late thread")
    """)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_core_that_ran_python_ends_during_shutdown():
    done = run_script("""
        import sys, threading, time, rondo
        from support import one_task

        class Linger:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)

        @rondo.kernel()
        def meet():
            all_cores.wait()

        def hold_the_gil():
            end = time.monotonic() + 0.1
            while time.monotonic() < end:
                pass

        def destroy_as_main_wakes(handle, pointer, destroy=rondo._memory.WorkerHandle._destroy):
            destroying.set()
            hold_the_gil()
            destroy(handle, pointer)

        worker, destroying = rondo.Worker(4), threading.Event()
        all_cores = threading.Barrier(4)
        one_task(worker, meet, blocks=4).run()
        rondo._memory.WorkerHandle._destroy = destroy_as_main_wakes
        sys.modules["linger"] = Linger()
        sys.setswitchinterval(1000)
        threading.Thread(target=worker.close, daemon=True).start()
        destroying.wait()
        hold_the_gil()
    """)
    assert (done.returncode, done.stderr) == (0, "")
