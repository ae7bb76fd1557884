"""The morpho command as users run it, against NumPy and SciPy.

usage: command_test.py MORPHO [unittest's arguments]. The transforms run on the device that
MORPHO_DEVICE names, by default the simulator. On a GPU one of them has 512 MiB.
"""

import io
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import scipy.fft
import scipy.signal

MORPHO = os.path.abspath(sys.argv.pop(1))
MANUAL = Path(__file__).absolute().parents[2] / "docs" / "architecture.md"
ON_GPU = not os.environ.setdefault("MORPHO_DEVICE", "sim").startswith("sim")


def random_array(shape, dtype=np.complex128):
    random = np.random.default_rng(1)
    values = 100 * random.random(shape, np.float32)
    if np.dtype(dtype).kind == "c":
        values = values + 100j * random.random(shape, np.float32)
    return values.astype(dtype)


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def crc32c(data):
    table = []
    for entry in range(256):
        for _ in range(8):
            entry = entry >> 1 ^ (0x82F63B78 if entry & 1 else 0)
        table.append(entry)
    checksum = 0xFFFFFFFF
    for byte in data:
        checksum = checksum >> 8 ^ table[(checksum ^ byte) & 255]
    return checksum ^ 0xFFFFFFFF


class CommandTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.output = self.directory / "out.npy"

    def morpho(self, *arguments, **variables):
        environment = os.environ | {"MORPHO_CACHE_DIR": str(self.directory / "cache")} | variables
        return subprocess.run(
            [MORPHO, *arguments],
            capture_output=True,
            text=True,
            cwd=self.directory,
            env=environment,
            check=False,
        )

    def succeeds(self, *arguments, **variables):
        result = self.morpho(*arguments, **variables)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def fails(self, cause, *arguments):
        result = self.morpho(*arguments)
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn(cause, result.stderr)

    def check(self, array, expected, *flags, version=None):
        (self.directory / "in.npy").write_bytes(saved(array, version))
        self.succeeds("fft", "in.npy", "out.npy", *flags)
        return self.check_output(expected)

    def check_output(self, expected):
        actual = np.load(self.output)
        self.assertEqual(actual.shape, expected.shape)
        self.assertEqual(actual.dtype.kind, expected.dtype.kind)
        error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
        self.assertLess(error, 5e-7 if np.finfo(actual.dtype).bits == 32 else 2e-15)
        return error


class FftTest(CommandTest):
    def test_directions_axes_and_norms(self):
        array = random_array((6, 10, 37))
        self.check(array, np.fft.fftn(array))
        self.check(array, np.fft.fftn(array, axes=(0, 2)), "--axes", "0,2")
        for norm in ("backward", "ortho", "forward"):
            self.check(
                array, np.fft.fftn(array, axes=(-1,), norm=norm), "--axes=-1", "--norm", norm
            )
            self.check(array, np.fft.ifftn(array, norm=norm), "--inverse", "--norm", norm)

    def test_real_transforms(self):
        signal = random_array((5, 12, 21), np.float64)
        self.check(signal, np.fft.rfftn(signal), "--real")
        self.check(signal, np.fft.rfftn(signal, axes=(2, 1)), "--real", "--axes", "2,1")
        spectrum = random_array((6, 9))
        self.check(spectrum, np.fft.irfftn(spectrum), "--real", "--inverse")
        for length in (1, 10, 17, 40):
            expected = np.fft.irfftn(spectrum, (6, length), (0, 1))
            self.check(spectrum, expected, "--real", "--inverse", f"--length={length}")

    def test_every_type_order_and_version(self):
        types = [
            "?",
            "i1",
            ">i2",
            "i4",
            ">i8",
            "u1",
            "u2",
            ">u4",
            "u8",
            "f2",
            ">f4",
            "f8",
            "g",
            ">c8",
            "c16",
            "G",
        ]
        for index, dtype in enumerate(types):
            with self.subTest(dtype):
                array = random_array((6, 10), dtype)
                array = np.asfortranarray(array) if index % 2 else array
                self.check(array, np.fft.fftn(array.astype(complex)), version=(1 + index % 3, 0))

    @unittest.skipUnless(ON_GPU, "too large for the simulator")
    def test_512_mebibytes(self):
        array = random_array((256, 512, 512), np.complex64) - np.complex64(50 + 50j)
        print("relative error", self.check(array, np.fft.fftn(array.astype(complex))))

    def test_a_bad_file_is_named_and_leaves_the_output(self):
        good = saved(random_array((4, 4)))
        self.output.write_text("precious")
        for cause, contents in {
            "empty": b"",
            "not a .npy file": b"1,2,3\n",
            "zip archive": b"PK\x03\x04",
            "truncated within its header": good[:20],
            "needs 256 bytes": good[:-1],
            "version 9": good[:6] + b"\x09" + good[7:],
            "'<U1'": saved(np.array(["a"])),
            "structured": saved(np.zeros(2, "f4,f4")),
            "length 0": saved(np.zeros((2, 0))),
            "no axis": saved(np.array(1.0)),
        }.items():
            (self.directory / "in.npy").write_bytes(contents)
            self.fails(cause, "fft", "in.npy", "out.npy")
        self.fails("absent.npy: No such file", "fft", "absent.npy", "out.npy")
        self.assertEqual(self.output.read_text(), "precious")

    def test_types_as_numpy_also_spells_them(self):
        for spelling in ("float64", "<d", "complex64", "F", "intc", "?", "ushort", ">h", "half"):
            array = random_array(6, spelling)
            with open(self.directory / "in.npy", "wb") as file:
                header = {"descr": spelling, "fortran_order": False, "shape": (6,)}
                np.lib.format.write_array_header_1_0(file, header)
                file.write(array.tobytes())
            self.succeeds("fft", "in.npy", "out.npy")
            self.check_output(np.fft.fft(array.astype(complex)))
        np.save(self.directory / "in.npy", np.zeros(4, "V2"))
        self.fails("how JAX and ml_dtypes save bfloat16", "fft", "in.npy", "out.npy")

    def test_the_wrong_file_is_refused_from_its_first_bytes(self):
        self.fails("not a .npy file", "fft", "/dev/zero", "out.npy")
        self.fails("not an archive", "cache", "import", "/dev/zero")

    def test_descriptors_and_links(self):
        array = random_array(8)
        np.save(self.directory / "in.npy", array)
        self.output.symlink_to("yet-to-come.npy")
        self.succeeds("fft", "in.npy", "out.npy")
        self.assertTrue(self.output.is_symlink())
        self.check_output(np.fft.fft(array))
        every = self.directory / "all"
        every.write_bytes(b"before")
        for name in ("/dev/stdout", "/dev/fd/1", "-"):
            with open(every, "ab") as file:
                command = [MORPHO, "fft", "-", name]
                subprocess.run(command, input=saved(array), stdout=file, check=True)
        self.assertEqual(every.read_bytes(), b"before" + 3 * self.output.read_bytes())

    def test_bad_flags_are_named(self):
        (self.directory / "in.npy").write_bytes(saved(random_array((4, 4))))
        for cause, flag in {
            "axis 2 is out of range": "--axes=2",
            "--norm is 'unit'": "--norm=unit",
            "needs a real array": "--real",
            "--length goes with": "--length=4",
            "--json does not apply": "--json",
            "Did you mean: inverse": "--invers",
            "Illegal value 'x'": "--length=x",
        }.items():
            self.fails(cause, "fft", "in.npy", "out.npy", flag)
        self.assertFalse(self.output.exists())


class FusedTest(CommandTest):
    def test_padding_and_cropping(self):
        array = random_array((7, 20), np.float64)
        self.check(array, np.fft.fftn(array, (12, 9), (0, 1)), "--shape", "12,9")
        expected = np.fft.rfftn(array, (16, 32), (0, 1))[np.r_[-3:3], :5]
        self.check(array, expected, "--real", "--shape=16,32", "--keep=6,5", "--first=-3,0")
        self.check(
            array, np.fft.irfftn(array, (9, 51), (0, 1)), "--real", "--inverse", "--shape=9,51"
        )

    def test_numpys_s(self):
        array = random_array((3, 6, 5))
        self.check(array, np.fft.fftn(array, (8, -1), (1, 2)), "--shape=8,-1", "--axes", "1,2")
        self.check(array, np.fft.fftn(array, (8, 4), (1, 2)), "--shape=8,4")
        expected = np.fft.irfftn(array, (4, -1), (1, 2))[:, :2]
        self.check(array, expected, "--real", "--inverse", "--shape=4,-1", "--keep=2,-1")

    def test_spectrograms(self):
        window = np.hanning(40)
        np.save(self.directory / "window.npy", window)
        flags = [
            "--real",
            "--frame",
            "40",
            "--hop",
            "16",
            "--window",
            "window.npy",
            "--shape",
            "64",
            "--measure",
        ]
        for dtype in ("i1", "i2", ">i2", "f4"):
            signal = np.asfortranarray(random_array((2, 500), dtype))
            frames = np.lib.stride_tricks.sliding_window_view(signal, 40, -1)[:, ::16]
            magnitudes = abs(np.fft.rfft(frames * window, 64))
            self.check(signal, magnitudes, *flags, "magnitude")
            self.check(signal, magnitudes**2, *flags, "power")

    def test_magnitudes_whose_squares_are_out_of_range(self):
        for dtype, exponent in (("c8", 100), ("c8", -100), ("c16", 900), ("c16", -900)):
            array = random_array(12, dtype)
            np.save(self.directory / "in.npy", array * 2.0**exponent)
            self.succeeds("fft", "in.npy", "out.npy", "--measure=magnitude")
            np.save(self.output, np.load(self.output) / 2.0**exponent)
            self.check_output(abs(np.fft.fft(array.astype(complex))))

    def test_cosines_and_sines(self):
        array = random_array((6, 9), np.float64)
        for name, kind, norm in itertools.product(
            ("dct", "dst"), "1234", ("backward", "ortho", "forward")
        ):
            for inverse in (False, True):
                with self.subTest(name=name, kind=kind, norm=norm, inverse=inverse):
                    function = getattr(scipy.fft, "i" * inverse + name + "n")
                    expected = function(array, int(kind), norm=norm)
                    self.check(
                        array, expected, f"--{name}", kind, "--norm", norm, f"--inverse={inverse}"
                    )
        mixed = scipy.fft.dst(scipy.fft.dct(array, 2, axis=1), 1, axis=0)
        self.check(array, mixed, "--bases=dct2,dst1", "--axes=1,0")
        array = np.asfortranarray(random_array((6, 9)))
        expected = scipy.fft.dctn(array, 1, (8, 5), norm="ortho")
        self.check(array, expected, "--dct=1", "--shape=8,5", "--norm=ortho")

    def convolve(self, first, second, *flags):
        np.save(self.directory / "a.npy", first)
        np.save(self.directory / "b.npy", second)
        self.succeeds("convolve", "a.npy", "b.npy", "out.npy", *flags)

    def test_convolutions(self):
        pairs = [
            (random_array(3000, "f4"), random_array(20, "f4")),
            (random_array(5, "i2"), random_array(12, "f2")),
            (np.asfortranarray(random_array((12, 17), "f8")), random_array((4, 5), "c8")),
            (random_array((5, 1, 8), "f8"), random_array((2, 3, 1), "f8")),
        ]
        for (first, second), mode in itertools.product(pairs, ("full", "same", "valid")):
            with self.subTest(first.shape, mode=mode):
                exact = [each.astype(np.result_type(each, float)) for each in (first, second)]
                self.convolve(first, second, "--mode", mode)
                self.check_output(scipy.signal.fftconvolve(*exact, mode))
                self.convolve(first, second, "--mode", mode, "--correlate")
                self.check_output(
                    scipy.signal.fftconvolve(exact[0], np.flip(exact[1]).conj(), mode)
                )
        first, second = random_array((3, 30)), random_array((3, 4))
        self.convolve(first, second, "--axes=1")
        self.check_output(scipy.signal.fftconvolve(first, second, axes=1))

    def test_broadcasts_and_empty_batches(self):
        for shapes, mode in itertools.product(
            [((1, 40), (3, 6)), ((1, 700, 2), (4, 5, 1))], ("full", "same", "valid")
        ):
            first, second = (random_array(shape, "f8") for shape in shapes)
            self.convolve(first, second, "--axes=1", "--mode", mode)
            self.check_output(scipy.signal.fftconvolve(first, second, mode, axes=1))
        self.convolve(np.ones((0, 9)), np.ones((1, 3)), "--axes=1")
        self.assertEqual(np.load(self.output).shape, (0, 11))

    def test_bad_flags_are_named_and_leave_the_output(self):
        np.save(self.directory / "a.npy", np.ones((4, 8)))
        np.save(self.directory / "b.npy", np.ones(3))
        self.output.write_text("precious")
        for cause, flags in {
            "'dct5'": "--dct 5",
            "only one of": "--dct 2 --dst 2",
            "--shape has 1 numbers for 2": "--shape 4 --axes 0,1",
            "--keep has 'x'": "--keep x",
            "has only 8": "--keep 4,9",
            "3 weights for the 8": "--window b.npy",
            "a.npy: a window is one axis": "--window a.npy",
            "--measure is 'phase'": "--measure phase",
            "--frame must be": "--frame 9",
            "--hop goes with": "--hop 2",
            "more than this machine's memory": "--shape 1000000,1000000",
        }.items():
            self.fails(cause, "fft", "a.npy", "out.npy", *flags.split())
        self.fails("must have as many", "convolve", "a.npy", "b.npy", "out.npy")
        self.fails("--mode is 'wrap'", "convolve", "a.npy", "a.npy", "out.npy", "--mode=wrap")
        self.assertEqual(self.output.read_text(), "precious")


class OtherVerbsTest(CommandTest):
    def test_plan_describes_each_kernel(self):
        flags = [
            "plan",
            "--lengths",
            "256x256x256",
            "--batch",
            "4",
            "--in-place",
            "--target",
            "gfx942",
        ]
        self.assertRegex(
            self.succeeds(*flags, "--source"),
            r"(?s)pass 1: input.*work buffer: \d+.*morpho_c2c_float32_256\w*_kernel0",
        )
        report = json.loads(self.succeeds(*flags, "--json"))
        self.assertGreaterEqual(report["work_bytes"], 0)
        self.assertGreaterEqual(sum(len(kernel["passes"]) for kernel in report["kernels"]), 2)
        for kernel in report["kernels"]:
            self.assertGreater(kernel["threads"] * kernel["groups"], 0)
            self.assertLessEqual(kernel["lds_bytes"], 65536)

    @unittest.skipIf(ON_GPU, "needs hipRTC")
    def test_plan_explains_every_level(self):
        flags = ["plan", "--lengths=65536", "--batch=1024", "--target=sm_90", "--explain"]
        text = self.succeeds(*flags)
        levels = [f"pass {n}: {level}" for n in "12" for level in ["route", "kernel", "IR"]]
        self.assertEqual(
            [line[3:] for line in text.splitlines() if line.startswith("== ")],
            ["problem", "tree", *levels, "the dispatcher of those passes: IR", "source"],
        )
        self.assertIn("twiddle by w65536^", text)
        self.assertIn(json.loads(self.succeeds(*flags, "--json"))["explanation"], text)
        self.fails("do not go with --devices", *flags, "--devices=2")

    def test_the_manuals_listings_are_true(self):
        manual = MANUAL.read_text()
        listings = re.findall(r"```console\n\$ morpho (.*?)\n(.*?)```", manual, re.DOTALL)
        self.assertTrue(listings)
        for command, quoted in listings:
            printed = iter(self.succeeds(*command.split()).splitlines())
            for line in quoted.splitlines():
                self.assertTrue(line in printed, f"{command} does not print {line!r}")

    def test_plan_compiles_for_a_target_that_hiprtc_knows(self):
        flags = ["plan", "--kind=r2c", "--lengths=100", "--json", "--compile"]
        (kernel,) = json.loads(self.succeeds(*flags, "--target=gfx1100"))["kernels"]
        self.assertGreater(kernel["vgprs"] * kernel["compile_ms"], 0)
        self.assertEqual(kernel["scratch_bytes"], 0)
        self.fails("cannot compile for gfx950", *flags, "--target=gfx950")

    def test_plan_shows_exchanges(self):
        flags = ["plan", "--lengths", "8x8x8", "--devices", "4"]
        exchange = {"messages": 12, "bytes": 3072, "local_bytes": 1024}
        for more, count in [([], 2), (["--transposed"], 1), (["--batch", "4"], 0)]:
            shown = self.succeeds(*flags, *more, "--json")
            self.assertEqual(json.loads(shown)["exchanges"], [exchange] * count)
        self.assertIn("3072 bytes in 12 messages", self.succeeds(*flags))

    def test_flags_as_an_editor_leaves_them(self):
        plain = self.succeeds("plan", "--lengths", "64", "--in-place")
        pasted = self.succeeds("plan", "\u2013lengths", "64", "\u2014in\u2011place")
        self.assertEqual(pasted, plain)

    @unittest.skipIf(ON_GPU, "it would calibrate")
    def test_calibrate_refuses_at_once_and_a_bad_profile_is_passed_over(self):
        self.fails("needs a GPU", "calibrate")
        self.fails("--seconds is 0", "calibrate", "--seconds=0")
        with tempfile.NamedTemporaryFile("w") as profile:
            print("morpho-profile 1\ncard gfx942-304-any\nuseful nan", file=profile, flush=True)
            command = [MORPHO, "plan", "--lengths=65536", "--target=gfx942"]
            environment = os.environ | {"MORPHO_PROFILE": profile.name}
            ran = subprocess.run(
                command, env=environment, capture_output=True, text=True, check=True
            )
        self.assertEqual(ran.stderr.count("useful must be one number"), 1)
        self.assertEqual(ran.stdout, self.succeeds(*command[1:]))

    def test_devices_and_help(self):
        self.assertRegex(self.succeeds("devices"), r"(?s)hip .*\ncuda .*\nsim .*gfx942")
        listed = self.succeeds("devices", MORPHO_DEVICE="sim:gfx1102", MORPHO_SIM_DEVICES="2")
        self.assertRegex(
            listed,
            r"(?s)sim   0: .*RDNA3\) \(in use\).*32 MiB\n.*built-in model\nsim   1: .*gfx1102",
        )
        self.assertIn("--inverse", self.succeeds("--help"))
        self.fails("'transform' is not a verb", "transform")

    def test_plans_follow_what_tune_wrote(self):
        (self.directory / "cases.txt").write_text("mine c2c f32 60 50\n")
        tuning = self.directory / "tuning.txt"
        tuning.write_text("morpho-tuning 1\n# my note")
        self.succeeds("tune", "cases.txt", "tuning.txt")
        self.assertIn("# my note\n", tuning.read_text())
        report = json.loads(
            self.succeeds(
                "plan", "--lengths=60", "--batch=50", "--json", MORPHO_TUNING_FILE=str(tuning)
            )
        )
        (kernel,) = report["kernels"]
        self.assertIn(
            f"lines={kernel['passes'][0]['lines']},threads={kernel['threads']}", tuning.read_text()
        )
        self.fails("not a tuning file", "tune", "cases.txt", "cases.txt")
        self.assertRegex(self.succeeds("tune", "cases.txt", "-"), r"\Amorpho-tuning 1\n#.*\n.*\n\Z")

    def test_plan_takes_an_array_with_the_flags_of_fft(self):
        def source(array, *flags):
            report = self.succeeds("plan", "--array", array, *flags, "--source", "--json")
            return json.loads(report)["source"]

        self.assertEqual(source("8x256x77", "--axes", "1"), source("8x256x78", "--axes", "1"))
        self.assertEqual(
            self.succeeds("plan", "--array=4x60", "--axes=1", "--real", "--in-place"),
            self.succeeds("plan", "--lengths=60", "--batch=4", "--kind=r2c", "--in-place"),
        )
        self.assertIn("Hypotenuse", source("4x9000", "--frame=400", "--measure=magnitude"))
        (self.directory / "load.txt").write_text("return {7, 0};")
        self.assertIn("return {7, 0};", source("64", "--load-callback=load.txt"))
        self.assertIn("-- the filter", self.succeeds("plan", "--array=900", "--filter=9"))
        self.assertIn("-- 3 members", self.succeeds("plan", "--group=20:28:4", "--real"))
        self.assertIn("exchange", self.succeeds("plan", "--array=16x16", "--devices=2"))
        self.fails("--keep has 2 numbers", "plan", "--array=8", "--keep=1,2")
        self.fails("--real does not apply to --lengths", "plan", "--lengths=8", "--real")

    def test_a_callback_has_complex_operators_integers_and_constants(self):
        (self.directory / "load.txt").write_text(
            "typedef int int32_t; Complex z = {(Real)((const int16_t*)data)[offset], M_SQRT2};\n"
            "z /= conj(z) - 1; return M_PI * z * z + norm(-z);"
        )
        flags = "--array=64", "--load-callback=load.txt", "--target=gfx942", "--compile"
        self.assertIn("registers", self.succeeds("plan", *flags))

    def test_tune_takes_fused_operations_and_convolutions(self):
        jobs = [
            "--array 3x200 --real --frame 40 --hop 16 --window any.npy --input-type int16",
            "--array 5x30 --axes 1 --dct 2",
            "--array 2x700 --axes 1 --filter 1x9 --real",
        ]
        (self.directory / "cases.txt").write_text("\n".join([*jobs, "rings --group 4:20"]))
        self.succeeds("tune", "cases.txt", "tuning.txt")
        lines = (self.directory / "tuning.txt").read_text().splitlines()[2:]
        self.assertEqual(len(lines), len(jobs))
        for job, line in zip(jobs, lines):
            result = self.morpho("plan", *job.split(), "--json", MORPHO_TUNING_FILE="tuning.txt")
            kernel = json.loads(result.stdout)["kernels"][-1]
            self.assertEqual(result.stderr, "")
            self.assertIn(f"lines={kernel['passes'][0]['lines']},threads={kernel['threads']}", line)

    @unittest.skipIf(ON_GPU, "needs hipRTC")
    def test_precompile_covers_groups_convolutions_and_long_tables(self):
        for case, entries in [
            ("--group 1:16", 1),
            ("--array 64 --filter 64 --mode circular", 2),
            ("--array 262147", 9),
        ]:
            (self.directory / "cases.txt").write_text(case)
            self.succeeds("cache", "clear")
            result = self.morpho("precompile", "cases.txt", "--target=gfx90a", MORPHO_LOG="compile")
            self.assertEqual(result.returncode, 0, result.stderr)
            # Each kernel that spills leaves one more.
            spills = result.stderr.count("and is replaced")
            self.assertEqual(int(result.stdout.split()[0]), entries + spills)

    def test_check_writes_a_report(self):
        summary = self.succeeds("check", "--quick", MORPHO_SIM_DEVICES="2")
        self.assertRegex(summary, r"\d\d passed, 0 failed")
        self.assertRegex(
            (self.directory / "morpho-check.txt").read_text(),
            r"(?s)morpho \d.*last-level cache.*pipeline by planes.* ok .*provided work memory.* ok ",
        )

    @unittest.skipUnless(ON_GPU, "the simulator runs no compiled code")
    def test_check_finds_a_wrong_constant_in_the_kernels(self):
        self.succeeds("check", "--quick")
        right, wrong = np.float32([0.5**0.5, 0.7071]).view("V4")
        for path in (self.directory / "cache").glob("*/*/*"):
            header, rest = path.read_bytes().split(b"\n", 1)
            rest = rest.replace(bytes(right), bytes(wrong))
            path.write_bytes(header[:-8] + b"%08x\n" % crc32c(rest) + rest)
        self.fails("the first to fail is 'butterflies: f32", "check", "--quick")

    def test_logs(self):
        (self.directory / "in.npy").write_bytes(saved(random_array((4, 6))))
        topics = "trace, plan,bench,profile,chatter"
        result = self.morpho("fft", "in.npy", "out.npy", MORPHO_LOG=topics, MORPHO_LOG_FILE="log")
        self.assertIn("MORPHO_LOG has 'chatter'", result.stderr)
        self.assertRegex(
            (self.directory / "log").read_text(),
            r"(?s)plan:   pass 1.*trace: Plan::Create.*bench: echo logged c2c f64 4x6 1 .*profile: kernel 1.*GB/s.*trace: Plan::Execute.*OK",
        )
        self.assertRegex(self.succeeds("--version"), r"morpho \d+\.\d+\.\d+")

    @unittest.skipIf(ON_GPU, "needs hipRTC")
    def test_a_precompiled_cache_can_be_moved(self):
        (self.directory / "cases.txt").write_text("a c2c f32 60 50\nb r2c f64 32 1\n")
        precompile = ["precompile", "cases.txt", "--target=gfx90a"]
        self.assertIn("2 entries", self.succeeds(*precompile))
        self.succeeds("cache", "export", "archive")
        self.succeeds("cache", "clear")
        self.assertIn("0 entries", self.succeeds("cache", "list"))
        self.succeeds("cache", "import", "archive")
        self.assertEqual(self.succeeds("cache", "list").count("gfx90a"), 2)
        log = self.morpho(*precompile, MORPHO_LOG="compile").stderr
        self.assertEqual((log.count("found on disk"), log.count("compiled in")), (2, 0))
        self.fails("cases.txt: not an archive", "cache", "import", "cases.txt")
        self.fails("usage: morpho cache", "cache", "export")
        self.fails("cannot compile for gfx950", "precompile", "cases.txt", "--target=gfx950")
        self.assertIn(
            "Not a directory", self.morpho(*precompile, MORPHO_CACHE_DIR="archive").stderr
        )


if __name__ == "__main__":
    unittest.main()
