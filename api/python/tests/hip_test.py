"""morpho_fft on the stand-in HIP, which runs no kernel. Each test has a process of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

STAND_IN = Path("runtime/gpu/libamdhip64.so.7").resolve()
PRELUDE = """
import ctypes, mmap, os, warnings
import numpy as np
import morpho_fft as m
from morpho_fft import _core, _native

warnings.simplefilter("error", RuntimeWarning)

def loaded():
    return {line.split()[-1] for line in open("/proc/self/maps") if "libamdhip64" in line}

def hip():
    (path,) = loaded()
    library = ctypes.CDLL(path)
    library.StandInLiveBytes.restype = ctypes.c_size_t
    return library

def refusal(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return "no error"

def plan_on_device(length):
    layout = (length,), (1,), "complex64", False, "hip", 0
    return _core.prepare(_native.transform, m.fft(_core.PROBE), layout, None, False).operation
"""
STARTS_HIP = """
import ctypes, pathlib
hip = ctypes.CDLL(str(pathlib.Path(__file__).parent / "lib" / "{}"))
is_available = hip.hipInit(0) == 0
"""


class Hip(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.install("system", "libamdhip64.so.7")

    def install(self, folder, name, module=None):
        library = self.root / folder / "lib" / name
        library.parent.mkdir(parents=True)
        shutil.copy(STAND_IN, library)
        library.with_name(name.replace("amdhip64", "hiprtc")).symlink_to(library)
        if module is not None:
            (self.root / folder / "__init__.py").write_text(module)
        return library

    def run_script(self, script):
        environment = os.environ | {
            "MORPHO_CACHE_DIR": os.environ.get("TEST_TMPDIR", "off"),
            "MORPHO_DEVICE": "",
            "PYTHONPATH": f"{self.root}:{os.environ['PYTHONPATH']}",
            "ROCM_PATH": str(self.root / "system"),
        }
        command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script)]
        run = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=120, check=False
        )
        self.assertEqual(run.returncode, 0, run.stderr)
        return run.stdout

    def test_a_graph_is_precompiled_with_no_gpu(self):
        script = """
            import os, pathlib
            os.environ.update(MORPHO_DEVICE="{}", MORPHO_CACHE_DIR="{}")
            x = np.ones((8, 256), "complex64")
            getattr(m.fuse(lambda x: abs(m.fft(x * x))), "{}")(x)
            print(sorted(pathlib.Path(os.environ["MORPHO_CACHE_DIR"]).rglob("*")))
            """
        cache = self.root / "cache"
        ahead = self.run_script(script.format("sim:gfx942", cache, "precompile"))
        self.assertNotEqual(ahead.strip(), "[]")
        self.assertEqual(self.run_script(script.format("hip", cache, "passes")), ahead)

    def test_a_call_before_pytorch_is_imported_takes_its_hip(self):
        library = self.install("torch", "libamdhip64.so", STARTS_HIP.format("libamdhip64.so"))
        script = "m.fft(np.ones(8)); import torch; print(torch.is_available, *loaded())"
        self.assertEqual(self.run_script(script), f"True {library}\n")

    def test_rocm_from_pip_is_found(self):
        library = self.install("rocm_sdk", "libamdhip64.so.7", "")
        (library.parents[1] / "__init__.py").write_text(
            f"def find_libraries(name): return [{str(library)!r}]"
        )
        self.assertEqual(self.run_script("m.fft(np.ones(8)); print(*loaded())"), f"{library}\n")

    def test_a_framework_that_came_first_has_its_way(self):
        self.install("torch", "libamdhip64.so", "")
        library = self.install("other", "libamdhip64.so.7", STARTS_HIP.format("libamdhip64.so.7"))
        script = "import other; m.fft(np.ones(8)); print(*loaded())"
        self.assertEqual(self.run_script(script), f"{library}\n")

    def test_the_arrays_of_a_second_hip_are_refused(self):
        self.install("other", "libamdhip64.so", STARTS_HIP.format("libamdhip64.so"))
        printed = self.run_script("""
            m.fft(np.ones(8))
            ctypes.CDLL(None).unsetenv(b"STAND_IN_HIP_%d" % os.getpid())
            import other
            print(other.is_available, refusal(plan_on_device, 8))
        """)
        self.assertIn("True RuntimeError: this process has started two HIP runtimes", printed)

    def test_a_full_card_is_an_error_and_not_the_simulator(self):
        printed = self.run_script("""
            ctypes.CDLL(os.environ["ROCM_PATH"] + "/lib/libamdhip64.so.7").StandInSetMemory(0)
            print(refusal(m.fft, np.ones(8)))
        """)
        self.assertRegex(printed, "MemoryError: .* out of memory")

    def test_idle_plans_are_given_up_for_room(self):
        self.run_script("""
            m.fft(np.ones(8))
            before = hip().StandInLiveBytes()
            plan_on_device(20011)
            hip().StandInSetMemory(before + 3 * (hip().StandInLiveBytes() - before) // 2)
            for prime in 20021, 20023, 20029:
                plan_on_device(prime)
            hip().StandInSetMemory(hip().StandInLiveBytes())
            m.fft(np.ones((500, 8)))
        """)

    def test_captured_plans_are_kept_until_no_instance_is_left(self):
        printed = self.run_script("""
            m.fft(np.ones(1))
            m.clear_plan_cache()
            library, handle = hip(), ctypes.c_void_p
            stream, data, instance = handle(), handle(), handle()
            library.hipStreamCreateWithFlags(ctypes.byref(stream), 1)
            library.hipMalloc(ctypes.byref(data), 1 << 20)
            before, held = library.StandInLiveBytes(), []
            for length in 256, 1000:
                plan, graph = plan_on_device(length), handle()
                library.hipStreamBeginCapture(stream, 0)
                plan.enqueue_one(data.value, data.value + 8 * length, 0, stream.value)
                library.hipStreamEndCapture(stream, ctypes.byref(graph))
                # The second graph stands for an update, which HIP does not count as a holder.
                if not instance:
                    library.hipGraphInstantiateWithFlags(ctypes.byref(instance), graph, 0)
                library.hipGraphDestroy(graph)
                del plan
                m.clear_plan_cache()
                held.append(library.StandInLiveBytes() - before)
            library.hipGraphExecDestroy(instance)
            m.clear_plan_cache()
            print(0 < held[0] < held[1], library.StandInLiveBytes() - before, library.StandInMisuses())
        """)
        self.assertEqual(printed, "True 0 0\n")

    def test_a_forked_child_gets_an_error(self):
        printed = self.run_script("""
            import signal
            m.fft(np.ones(8))
            if os.fork() == 0:
                signal.alarm(20)
                print(refusal(m.fft, np.ones(8)), refusal(m.fft, np.ones(9)), flush=True)
                os._exit(0)
            os.wait()
        """)
        self.assertEqual(printed.count("RuntimeError: this process was forked"), 2)

    def test_only_the_elements_of_an_array_need_be_mapped(self):
        self.run_script("""
            pages = np.frombuffer(mmap.mmap(-1, 3 * mmap.PAGESIZE)).reshape(3, -1)
            assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(pages[1].ctypes.data), 1, 0) == 0
            m.rfft(pages[::2, :16])
            m.fuse(lambda x: 2 * x)(pages[::-2])
        """)


if __name__ == "__main__":
    unittest.main()
