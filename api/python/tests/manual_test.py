"""Runs the docstrings, and the Python of the manual: with ARRAYS=torch or jax, that of those too."""

import doctest
import pathlib
import re
import unittest

import morpho_fft
import numpy as np
from arrays import KIND

ROOT = pathlib.Path(__file__).parents[3]
PAGES = "python", "cookbook", "graphs", "jobs", "nufft", "architecture"


class Manual(unittest.TestCase):
    def test_docstrings(self):
        names = {"np": np, **vars(morpho_fft)}
        runner = doctest.DocTestRunner()
        for owner in morpho_fft, *(getattr(morpho_fft, name) for name in morpho_fft.__all__):
            (test,) = doctest.DocTestFinder(recurse=False).find(owner, globs=names)
            # What only a fused function may call has its examples in the pages.
            self.assertTrue(
                test.examples or getattr(owner, "__module__", "").endswith("_operations"), test.name
            )
            self.assertEqual(runner.run(test).failed, 0)

    def test_pages(self):
        for page in "README.md", *(f"docs/{name}.md" for name in PAGES):
            blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
            self.assertTrue(blocks, page)
            names = {}
            for block in blocks:
                if all(name not in block or KIND == name for name in ("torch", "jax")):
                    with self.subTest(page, block=block):
                        exec(block, names)  # noqa: S102


if __name__ == "__main__":
    unittest.main()
