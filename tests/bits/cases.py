"""The shapes, layouts and kinds of values on which each spec runs."""

from typing import NamedTuple

from draws import Draws
from layouts import LAYOUTS
from specs import USUAL, parse

# A spec has a digest for each size. The GPU form is slow on a CPU, so it gets only the small cases.
SIZES = ["small", "large"]

ELEMENTWISE = ("cast", "math", "map", "to_fnuz")
GATED = ("silu_mul", "gelu_mul")
# The names of functions in values.py.
VALUES = ["normal", "magnitudes", "specials", "ties", "finite_bits", "bits"]
WIDTHS = {
    "small": [1, 7, 8, 32, 33, 64, 96, 128, 200, 256, 512, 576],
    "large": [
        *(128, 768, 1001, 1024, 1536, 2048, 2880, 4096, 5120, 7168, 8192, 14336),
        *(16384, 16385, 32768, 40000),
    ],
}
# The approximate number of elements in a case.
ELEMENTS = {"small": 3000, "large": 60000}
# A spec with no other keys than these is tried at every width.
_USUAL_KEYS = {"from", "to", "fn", "scheme", "scale", "residual", "y", "approximate", "axis"}


class Case(NamedTuple):
    # The result's shape, or x's for reduce. The op's axis is last here, wherever the spec puts it.
    shape: tuple[int, ...]
    values: str
    layout: str = "dense"
    # "new" for dense results, "given" for ones in the inputs' layout, or "in_place".
    out: str = "new"

    def __str__(self):
        return f"{'x'.join(map(str, self.shape))} {self.values} {self.layout} out={self.out}"


def cases_of(spec, size):
    op, keys = parse(spec)
    draws = Draws(f"{spec} {size}")
    is_usual = keys.keys() <= _USUAL_KEYS and keys.get("from") in [*USUAL, "e4m3fn", "e2m1"]
    is_usual &= op not in ELEMENTWISE

    def shape(width):
        rows = min(max(ELEMENTS[size] // width, 3), 300) + draws.pick([0, 1, 2])
        parts = draws.pick([2, 3])
        return (parts, -(-rows // parts), width) if draws.chance(25) else (rows, width)

    widths = WIDTHS[size]
    cases = [Case(shape(draws.pick(widths)), values) for values in VALUES]
    whole_vectors = [width for width in widths if width % 32 == 0]
    cases += [Case(shape(draws.pick(whole_vectors)), values) for values in VALUES[:4]]
    if is_usual:
        for width in widths:
            cases += [Case(shape(width), values) for values in ["normal", draws.pick(VALUES[1:4])]]
    for layout in LAYOUTS if is_usual else ["dense", *(draws.pick(LAYOUTS) for _ in range(3))]:
        out = draws.pick(["new", "given", "in_place"]) if layout != "dense" else "in_place"
        cases.append(Case(shape(draws.pick(widths)), draws.pick(VALUES[:4]), layout, out))
    if size == "large":
        cases += _extreme_cases(draws, op, keys, is_usual)
    elif op == "reduce":
        cases += [Case((64, 40), "specials"), Case((16, 300), "normal")]
    return list(dict.fromkeys(cases))


def _extreme_cases(draws, op, keys, is_usual):
    """Cases that random shapes would miss: every code, one row, and very many rows."""
    cases = [Case((1, draws.pick([4096, 7168, 16384, 40000, 131072])), "normal")]
    if op in (*ELEMENTWISE, *GATED, "quantize", "dequantize"):
        cases += [Case((64, 1024), "every_code"), Case((66, 1001), "every_code")]
    if op in (*ELEMENTWISE, *GATED):
        cases.append(Case((128, 4096), "bits"))
    if is_usual:
        cases += [Case((300, 4096), "magnitudes"), Case((20000, draws.pick([8, 32])), "normal")]
    if op == "reduce" or (op.endswith("softmax") and "axis" in keys):
        # axis=0 transposes these shapes, to 40000 x 64, 8 x 5000 and so on.
        cases += [Case((64, 40000), "normal"), Case((5000, 8), "specials")]
        cases += [Case((48, 16385), "specials"), Case((1000, 513), "magnitudes")]
    return cases
