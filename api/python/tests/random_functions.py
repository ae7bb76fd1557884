"""Seeded Python functions, as source text, that use NumPy's or PyTorch's arrays as programs do.

A function is written a statement at a time, and each is tried on the arguments of every call. What
jumps, such as a comparison or a cast to integers, takes only *exact* variables, in which no
rounding may differ. A second text blurs all other arithmetic by a few units in the last place, and
so shows how much rounding may change a result.
"""

import re
import types
import warnings

import arrays
import morpho_fft
import numpy as np
from arrays import fetch, place

TORCH = arrays.KIND.startswith("torch")
xp = arrays.torch if TORCH else np
CALLS = 3
INEXACT = ["float32", "float32", "float64", "complex64", "complex128", "float16"]
INTEGRAL = ["bool", "int8", "int16", "int32", "int64", "uint8"]
INTEGRAL += [] if TORCH else ["uint16", "uint32", "uint64"]
SPECIAL = [0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0]
NUMBERS = ["2", "-3", "0", "1", "True", "0.5", "-1.25", "0.0", "1e3", "2j", "0j", "(1.5 - 0.5j)"]
NUMBERS += ["t", "(t - t0)", "(t * 2 + 1)", "count", "gain", "offset", "solver.rate"]
NUMBERS += ["solver.options['shift']", "solver.scaled(0.5)", "np.float32(0.75)", "np.float64(1.5)"]
OUTSIDE = ["table", "solver.weights"]

# In these A and B are variables; X is one too, or a number or an outside array; N is a number; and
# F is the framework or Morpho. KEY, AXIS and TYPE are drawn to fit.
COPIES = ["A", "A[KEY]", "A[KEY]", "A.real", "A.imag", "-A", "A.conj()", "A[None]", "COPY"]
COPIES += ["A.swapaxes(AXIS, AXIS)", "F.stack([A, B], AXIS)", "F.concatenate([A, B], AXIS)"]
COPIES += [
    "F.where(MASK, A, X)",
    "F.minimum(A, B)",
    "F.maximum(A, B)",
    "A * 4",
    "A.clip(-1, 2)",
    "A.flatten()",
]
COPIES += ["A.transpose(-2, -1)" if TORCH else "A.T"]
JUMPS = ["CAST", "CAST", "CAST", "A < X", "A >= X", "A == X", "A != X", "A & X", "A | X", "A ^ X"]
JUMPS += ["~A", "A << 3", "A >> 1", "A // X", "A % X", "xp.floor(A)", "xp.ceil(A)", "xp.isnan(A)"]
ARITHMETIC = ["A + X", "A - X", "X - A", "A * X", "A * X", "A / X", "X / A", "A ** 2", "A ** 3"]
ARITHMETIC += ["A ** -2", "abs(A)", "F.exp(A / 8)", "F.sin(A)", "F.cos(A)", "F.tanh(A)", "WIDEN"]
ARITHMETIC += [
    "A.sum(AXIS)",
    "A.mean(AXIS)",
    "A.sum()",
    "abs(A) ** 2",
    "abs(A) ** N",
    "A[:0].mean()",
]
ARITHMETIC += ["A + X if solver.training else A - X"]
# Of complex numbers these jump at a cut, and of real ones at 0.
CUT = ["F.sqrt(A)", "F.sqrt(A + 0j)", "F.log(A)", "F.log10(A)", "xp.angle(A)", "A ** 0.5"]
TRANSFORMS = ["m.fft(A)", "m.ifft(A, axis=AXIS)", "m.rfft(A)", "m.irfft(A, 6)", "m.fftn(A)"]
TRANSFORMS += ["xp.fft.fft(A)", "xp.fft.rfft(A, 8)"] if TORCH else ["m.dct(A)"]
UPDATES = ["A += X", "A -= X", "A *= X", "A /= X", "A[KEY] = X", "A[KEY] += X", "A[KEY] = B[KEY]"]
UPDATES += ["A &= X", "A[MASK] = N", "m.fft(B, out=A)"]
# INDEX is an array of integers for axis 0 of A, and LIKE has as many axes as A.
COPIES += [
    "A[INDEX]",
    "A[INDEX, ...][..., None]",
    "A[INDEX[:, None], INDEX * 0]",
    "A[[0, -1], None, 0]",
]
COPIES += [
    "xp.amax(A, AXIS)",
    "xp.amin(A, AXIS)",
    "A.max()",
    "A.min()",
    "xp.roll(A, 2)",
    "xp.flip(A, [AXIS])",
]
COPIES += ["xp.moveaxis(A, 0, -1)", "xp.tile(A, (2, 1))", "xp.zeros_like(A)", "xp.full_like(A, 3)"]
JUMPS += ["A.argmax(AXIS)", "A.argmin()", "A.any(AXIS)", "A.all()", "xp.sign(A)", "xp.trunc(A)"]
JUMPS += ["xp.isinf(A)", "xp.isfinite(A)", "xp.logical_xor(A, B)", "xp.logical_not(A)"]
ARITHMETIC += [
    "A.var(AXIS)",
    "A.std()",
    "xp.linalg.norm(A)",
    "xp.einsum('...i,...i', A, B)",
    "A @ B",
]
ARITHMETIC += [
    "xp.expm1(A.real / 8)",
    "xp.exp2(A / 8)",
    "xp.sinh(A / 8)",
    "xp.cosh(A / 8)",
    "xp.tan(A.real)",
]
ARITHMETIC += [
    "xp.arctan(A.real)",
    "xp.hypot(A, B)",
    "xp.sinc(abs(A) + 0.3)",
    "xp.diff(A)",
    "xp.deg2rad(A)",
]
CUT += [
    "xp.log1p(A.real)",
    "xp.log2(A)",
    "xp.arctan2(A, xp.roll(A, 1))",
    "xp.arcsin(A.real)",
    "xp.arccos(A.real)",
]
UPDATES += ["A[[0]] = X", "A[[-1, 0]] += X"]
if TORCH:
    COPIES += ["A.max(AXIS)[0]", "A.min(AXIS, True).values", "A.gather(0, LIKE)", "A.relu()"]
    COPIES += ["A.index_select(0, INDEX)", "A.unfold(-1, 2, 1) * 1", "A.scatter(0, LIKE[:1], B)"]
    COPIES += [
        "xp.nn.functional.pad(A, (1, 2), value=2)",
        "A.chunk(2, AXIS)[-1]",
        "xp.view_as_real(A)",
    ]
    JUMPS += ["A.min(AXIS)[1]"]
    ARITHMETIC += [
        "A.scatter_add(0, LIKE, A)",
        "A.index_add(0, INDEX, A[INDEX])",
        "F.sin(A.real).sigmoid()",
    ]
    ARITHMETIC += [
        "A.softmax(AXIS)",
        "(abs(A) + 0.5).erf()",
        "xp.nn.functional.l1_loss(A, A * 0)",
        "A.norm(1)",
    ]
else:
    COPIES += [
        "np.take_along_axis(A, LIKE, 0)",
        "A.take(INDEX - 9, 0, mode='wrap')",
        "A.repeat(2, AXIS)",
    ]
    COPIES += ["np.pad(A, 1, constant_values=2)", "np.expand_dims(A, -1)", "np.clip(A, -1, 2)"]
    TRANSFORMS += ["np.fft.fft(A)", "np.fft.irfft(A, 4, AXIS)", "np.fft.rfft2(A, norm='ortho')"]
    UPDATES += [
        "np.add.at(A, INDEX, A[:1] * 2)",
        "A[INDEX] = B[INDEX]",
        "np.put_along_axis(A, LIKE, N, 0)",
    ]
# As Morpho's, for the reference: unfused, each of its own would be a small graph.
REFERENCE = types.SimpleNamespace(
    **{name: getattr(xp, name) for name in dir(xp) if name in morpho_fft.__all__}
)


def blurred(text, target, operand, kind):
    """The statement that gives `target` the value `text`, or that is the update `text`."""
    terms = f", {operand}" if re.search("sum|mean|fft|dct|var|std|add|@", text) else ""
    if kind is UPDATES:
        text = re.sub(r"(?<== )v\d+", r"blur(\g<0>)", text)
        return f"{target} = blur.within({target}); {text}; {target} = blur.within({target}{terms})"
    if kind not in (CUT, JUMPS):
        text = re.sub(r"\w+\.(tanh|expm1)", r"blur.\1", text)
        text = re.sub(r"(\w+)\.softmax\(", r"blur.softmax(\1, ", text)
        text = re.sub(r"\bv\d+\b", r"blur(\g<0>)", text)
    return f"{target} = blur({text}{terms})"


class Solver:
    def scaled(self, value):
        return value * self.rate


def is_integral(x):
    return fetch(x).dtype.kind in "biu"


def values(random, shape, dtype):
    if dtype in INTEGRAL:
        wide = dtype != "bool" and random.random() < 0.3
        ends = (np.iinfo(dtype).min, np.iinfo(dtype).max) if wide else (0, 9)
        if dtype == "bool":
            return np.asarray(random.random(shape) < 0.5)
        low = -9 if not wide and dtype.startswith("int") else ends[0]
        return np.asarray(random.integers(low, ends[1], shape, dtype, endpoint=True))
    x = np.array(arrays.noise(random, shape, "complex128" if "complex" in dtype else "float64") / 3)
    if random.random() < 0.3:
        special = SPECIAL if "float" in dtype else SPECIAL[:2]
        x = np.where(random.random(shape) < 0.3, random.choice(special, shape), x)
    return x.astype(dtype)


class RandomFunction:
    """`calls` has the arguments and the state of each call, on the host."""

    def __init__(self, seed):
        self.random = random = np.random.default_rng(seed)
        shape = [self.pick(1, 2, 3, 4, 6, 7) for _ in range(self.pick(1, 2, 2, 3))]
        shapes = [shape] + [shape[self.below(len(shape) + 1) :] for _ in range(self.below(3))]
        shapes[-1] = self.pick(shape, shapes[-1])
        dtypes = [self.pick(*self.pick(INEXACT, INEXACT, INTEGRAL)) for _ in range(len(shapes) + 2)]
        self.arguments = [f"v{index}" for index in range(len(shapes))]
        self.calls, state = [], {}
        for _ in range(CALLS):
            fresh = {
                "t": self.pick(0.5, -2.25, 1700000003.0, 3.0),
                "t0": self.pick(1.0, 1700000000.0),
                "count": self.pick(1, True, 3),
                "gain": self.pick(2.0, -0.5, 3, 1j),
                "offset": self.pick(0.25, 7),
                "rate": self.pick(0.125, 1.0, -3.5),
                "shift": self.pick(1, 2.5),
                "training": self.pick(True, False),
                "table": values(random, shape[-1:], dtypes[-1]),
                "weights": values(random, shape[-1:], dtypes[-2]),
            }
            state = fresh | {name: each for name, each in state.items() if self.below(3)}
            given = [values(random, *pair) for pair in zip(shapes, dtypes)]
            self.calls.append(state | dict(zip(self.arguments, given)))
        self.lines, self.blurred = [], []
        self.exact = dict.fromkeys(self.arguments, True)
        self.scopes = self.run([])
        length = self.pick(2, 4, 6, 10)
        for _ in range(10 * length):
            if len(self.lines) < length:
                self.add(self.pick(COPIES, JUMPS, ARITHMETIC, ARITHMETIC, CUT, TRANSFORMS, UPDATES))
        names = list(self.exact)
        self.outputs = [names[-1], *(self.pick(*names) for _ in range(self.below(3)))]

    def pick(self, *choices):
        return choices[self.below(len(choices))]

    def below(self, count):
        return int(self.random.integers(count))

    def source(self, blurred=False):
        body = [*(self.blurred if blurred else self.lines), f"return {', '.join(self.outputs)},"]
        return "\n".join(
            [
                "def outer(offset=0):",
                f"    def function({', '.join(self.arguments)}, t, t0, count):",
                *(f"        {line}" for line in body),
                "    return function",
            ]
        )

    def run(self, lines):
        """The variables of each call after `lines`."""
        scopes = []
        for call in self.calls:
            scope = call | World(REFERENCE).set(call)
            scope |= {name: place(call[name]) for name in self.arguments}
            with warnings.catch_warnings(action="ignore"):
                exec("\n".join(lines), scope)  # noqa: S102
            scopes.append(scope)
        return scopes

    def key(self, x):
        def item(n):
            ends = self.pick("", self.below(n + 1)), self.pick("", "", -1)
            part = f"{ends[0]}:{ends[1]}:{self.pick('', '', 2, 3, -1)}"
            return self.pick(":", part, part, str(self.below(max(n, 1))))

        return ", ".join([item(n) for n in x.shape] or ["..."])

    def indices(self, x, shape, name):
        """For axis 0 of `x`: constants, or made of the variable `name`."""
        extent, other = max(1, *x.shape[:1], 1), self.scopes[0][name]
        if is_integral(other) and other.ndim == len(shape):
            whole = f"{name}.long()" if TORCH else f"{name}.astype('int64')"
            return f"(({whole} % {extent}) * 1)"
        values = self.random.integers(extent, size=shape).tolist()
        return (
            f"xp.asarray({values}, dtype=xp.int64{f', device={arrays.DEVICE!r}' if TORCH else ''})"
        )

    def add(self, kind):
        """Adds a statement of that kind, unless the one that is drawn is no fair test."""
        text, names, scope = self.pick(*kind), list(self.exact), self.scopes[0]
        a, b = self.pick(names[-1], self.pick(*names)), self.pick(*names)
        masks = [name for name in names if fetch(scope[name]).dtype == bool]
        dtype = self.pick(*INEXACT, *(INTEGRAL if "CAST" in text else []))
        cast = f"A.to(xp.{dtype})" if TORCH else f"A.astype('{dtype}')"
        text = re.sub("CAST|WIDEN", cast, text).replace(
            "COPY", "A.clone()" if TORCH else "A.copy()"
        )
        key = self.key(scope[a])
        parts = {
            "A": lambda: a,
            "B": lambda: b,
            "X": lambda: self.pick(b, b, self.pick(*NUMBERS), self.pick(*NUMBERS, *OUTSIDE * 5)),
            "N": lambda: self.pick(*NUMBERS),
            "F": lambda: self.pick("xp", "F"),
            "KEY": lambda: key,
            "INDEX": lambda: self.indices(scope[a], (4,), b),
            "LIKE": lambda: self.indices(scope[a], tuple(scope[a].shape), b),
            "AXIS": lambda: str(self.below(max(scope[a].ndim, 1))),
            "MASK": lambda: self.pick(*masks, f"({b} > 0)"),
        }
        text = re.sub(rf"\b({'|'.join(parts)})\b", lambda found: parts[found[1]](), text)
        used = re.findall(r"\bv\d+\b", text)
        target = a if kind is UPDATES else f"v{len(names)}"
        line = text if kind is UPDATES else f"{target} = {text}"
        if (
            TORCH
            and kind is UPDATES
            and len({scope[name].untyped_storage().data_ptr() for name in used}) < len(set(used))
        ):
            # PyTorch does not say what an update from an overlapping view gives.
            return
        try:
            scopes = self.run([*self.lines, line])
        except (ArithmeticError, AttributeError, IndexError, RuntimeError, TypeError, ValueError):
            return
        exact = all(self.exact[name] for name in used)
        jumps = kind in (JUMPS, CUT) or f"({b} > 0)" in text
        if (jumps and not exact) or not all(
            self.is_fair(text, [before[name] for name in used], after[target], before)
            for before, after in zip(self.scopes, scopes)
        ):
            return
        whole = all(is_integral(each[target]) for each in scopes)
        rounds = kind not in (COPIES, JUMPS) and not whole and not re.search(r"\] = ", text)
        rounds |= bool(re.search("//|%", text)) and not whole
        if whole and not exact:
            return
        self.lines.append(line)
        self.blurred.append(
            blurred(text, target, a if kind is not UPDATES else b, kind) if rounds else line
        )
        self.exact[target] = self.exact.get(target, True) and exact and not rounds
        if kind is UPDATES and not self.exact[target]:
            # Any of them may be its alias.
            self.exact = {
                name: was and is_integral(scope[name]) for name, was in self.exact.items()
            }
        self.scopes = scopes

    @staticmethod
    def is_fair(text, operands, result, scope):
        """Whether the frameworks themselves give that statement one meaning on every machine."""
        if not hasattr(result, "dtype") or "complex32" in str(result.dtype):
            return False
        if fetch(result).size > 400 or result.ndim > 4:
            return False
        result, operands = fetch(result), [fetch(x) for x in operands]
        operands += [fetch(eval(name, scope)) for name in OUTSIDE if name in text]
        orders = re.search("max|min|clip|[<>]", text)
        if orders and (any(x.dtype.kind == "c" for x in operands) or re.search(r"\dj|gain", text)):
            return False
        finite = all(np.isfinite(x).all() for x in operands)
        if any(x.dtype.kind == "c" and not np.isfinite(x).all() for x in operands):
            return False
        if not finite and (result.dtype.kind == "c" or re.search("fft|dct|einsum", text)):
            return False
        # A factor of a complex function may overflow just before its value does.
        if (
            result.dtype.kind == "c"
            and (abs(result[np.isfinite(result)]) > np.finfo(result.dtype).max / 256).any()
        ):
            return False
        # NumPy's own complex power overflows on the way to a tiny result.
        if "** -" in text and result.dtype.kind == "c" and (abs(operands[0]) > 1e15).any():
            return False
        # A GPU's PyTorch has no rule for integers that are divided by 0.
        division = re.fullmatch(r"\w+ (?://|%)=? (.*)", text)
        if arrays.KIND == "torch-gpu" and result.dtype.kind in "iu" and division:
            return bool(np.all(fetch(xp.as_tensor(eval(division[1], scope))) != 0))
        # Its remainder of 0 has the dividend's sign, though its manual says the divisor's.
        if TORCH and "%" in text and result.dtype.kind == "f" and not result.all():
            return False
        # Between operations f16 is held wider, so it does not overflow.
        if result.dtype == "float16" and np.isinf(result).any() and re.search("[-+*/(]", text):
            return False
        # Nor does the square in the gradient of a sinc.
        if "sinc" in text and result.dtype == "float16" and (abs(operands[0]) > 64).any():
            return False
        # Of one number with itself, the gradient is two terms that only rounding tells apart.
        if TORCH and "arctan2" in text and result.size == 1:
            return False
        # NumPy's real inverse of no elements reads memory that it has not set.
        if "np.fft" in text and operands[0].size == 0:
            return False
        # The squares of a spread may overflow though it does not.
        if re.search("std|var|norm", text) and finite and not np.isfinite(result).all():
            return False
        if result.dtype.kind in "iu" and any(x.dtype.kind in "fc" for x in operands):
            ends = np.iinfo(result.dtype)
            inside = [(x.real > float(ends.min)) & (x.real < float(ends.max)) for x in operands]
            return all(each.all() for each in inside)
        return True


class World:
    """The globals of a function, whose arrays are changed in place from call to call."""

    def __init__(self, functions):
        self.solver = Solver()
        self.solver.options = {}
        self.scope = {"np": np, "xp": xp, "m": morpho_fft, "F": functions, "solver": self.solver}

    def set(self, call):
        solver, scope = self.solver, self.scope
        scope["gain"], solver.rate, solver.training = call["gain"], call["rate"], call["training"]
        solver.options["shift"] = call["shift"]
        for holder, name in (scope, "table"), (vars(solver), "weights"):
            if name not in holder:
                holder[name] = place(call[name])
            elif not np.array_equal(fetch(holder[name]), call[name]):
                (holder[name].detach() if TORCH else holder[name])[...] = place(call[name])
        return scope
