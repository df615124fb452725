"""Prints kernels_src/wavecast/math/coefficients.h: the math functions' constants and polynomials.

A polynomial is a weighted least-squares fit at Chebyshev nodes, which is close to the minimax one.
Its coefficients are rounded one at a time, and the higher ones are fitted again to absorb each
rounding error.
"""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass

from mpmath import mp, mpf

mp.prec = 400
NODES = 128
PRECISIONS = {"float": 24, "double": 53}
Function = Callable[[mpf], mpf]


@dataclass(frozen=True)
class Polynomial:
    name: str
    comment: str
    target: Function
    weight: Function  # turns the polynomial's error into the function's relative error
    interval: tuple[float, float]
    terms: tuple[int, int]  # how many, for float and for double
    # If set, an overload for Sum<float> is made too: its number of terms, and how many of the
    # lowest coefficients are Sums.
    compensated: tuple[int, int] | None = None


def scaled_mills_ratio(w: mpf) -> mpf:
    """(a + 4) P(Z > a) / exp(-a^2 / 2), as a function of w = 4 / (a + 4) - 1 / 2."""
    a = 4 / (w + 0.5) - 4
    return (a + 4) * mp.exp(a * a / 2) * mp.ncdf(-a)


POLYNOMIALS = [
    Polynomial(
        "exp_tail",
        "exp(x) = 1 + x + x^2 p(x)",
        lambda x: (mp.expm1(x) - x) / x**2,
        lambda x: x**2 / mp.expm1(x),
        (-0.3475, 0.3475),
        (6, 11),
    ),
    Polynomial(
        "log_tail",
        "log(1 + x) = x - x^2 / 2 + x^3 p(x)",
        lambda x: (mp.log1p(x) - x + x**2 / 2) / x**3,
        lambda x: x**3 / mp.log1p(x),
        (-0.293, 0.4143),
        (8, 19),
    ),
    Polynomial(
        "sin_tail",
        "sin(r) = r + r^3 p(x), with x = r^2",
        lambda x: (mp.sin(mp.sqrt(x)) / mp.sqrt(x) - 1) / x,
        lambda x: x,
        (0, 0.63),
        (4, 7),
    ),
    Polynomial(
        "cos_tail",
        "cos(r) = 1 - x / 2 + x^2 p(x), with x = r^2",
        lambda x: (mp.cos(mp.sqrt(x)) - 1 + x / 2) / x**2,
        lambda x: x**2,
        (0, 0.63),
        (3, 6),
    ),
    Polynomial(
        "erf_ratio",
        "erf(r) = r p(x), with x = r^2",
        lambda x: mp.erf(mp.sqrt(x)) / mp.sqrt(x),
        lambda x: mp.sqrt(x) / mp.erf(mp.sqrt(x)),
        (0, 1),
        (7, 12),
        (7, 2),
    ),
    Polynomial(
        "normal_tail",
        "P(Z > a) = exp(-a^2 / 2) p(x) / (a + 4), with x = 4 / (a + 4) - 1 / 2",
        scaled_mills_ratio,
        lambda x: 1 / scaled_mills_ratio(x),
        (-0.315, 0.5),
        (10, 21),
        (11, 3),
    ),
]

# Each constant's name, its value, and how many low bits of its high part are zero. Those zeros make
# the high part's product with an exponent exact.
CONSTANTS: list[tuple[str, mpf, int]] = [
    ("ln_2", mp.ln2, 0),
    ("short_ln_2", mp.ln2, 9),
    ("ln_10", mp.ln10, 0),
    ("log2_e", 1 / mp.ln2, 0),
    ("log10_e", 1 / mp.ln10, 0),
    ("short_log10_2", mp.log10(2), 9),
    ("half_pi", mp.pi / 2, 0),
    ("root_2", mp.sqrt(2), 0),
    ("gelu_linear", mp.sqrt(8 / mp.pi), 0),
    ("gelu_cubic", mp.sqrt(8 / mp.pi) * mpf("0.044715"), 0),
]


def rounded(value: mpf, bits: int) -> mpf:
    with mp.workprec(bits):
        return +value


def literal(value: mpf, real: str) -> str:
    digits, exponent = float(value).hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}{'F' if real == 'float' else ''}"


def sum_literal(value: mpf, real: str, spare_bits: int = 0) -> str:
    high = rounded(value, PRECISIONS[real] - spare_bits)
    return f"{{{literal(high, real)}, {literal(rounded(value - high, PRECISIONS[real]), real)}}}"


def fit(polynomial: Polynomial, precisions: list[int]) -> tuple[list[mpf], str]:
    """The coefficients, lowest first, and the largest relative error at a node."""
    terms = len(precisions)
    low, high = map(mpf, polynomial.interval)
    nodes = [low + (high - low) * mp.sin(mp.pi * (i + 0.5) / NODES / 2) ** 2 for i in range(NODES)]
    weights = [polynomial.weight(x) for x in nodes]
    columns = [[w * x**k for w, x in zip(weights, nodes, strict=True)] for k in range(terms)]
    rest = [w * polynomial.target(x) for w, x in zip(weights, nodes, strict=True)]
    gram = mp.matrix([[mp.fdot(a, b) for b in columns] for a in columns])
    coefficients = []
    for k, bits in enumerate(precisions):
        solution = mp.lu_solve(gram[k:, k:], [mp.fdot(column, rest) for column in columns[k:]])
        coefficients.append(rounded(solution[0], bits))
        rest = [r - coefficients[k] * c for r, c in zip(rest, columns[k], strict=True)]
    return coefficients, f"2^{float(mp.log(max(abs(r) for r in rest), 2)):.1f}"


def statement(text: str) -> str:
    return textwrap.fill(
        text, 100, initial_indent="  ", subsequent_indent="      ", break_on_hyphens=False
    )


def function_source(name: str, real: str, error: str, call: str, values: list[str]) -> str:
    body = statement(f"return {call}(x, {', '.join(values)});")
    return f"WAVECAST_FN {real} {name}({real} x) {{  // relative error {error}\n{body}\n}}"


def polynomial_source(polynomial: Polynomial) -> str:
    low, high = polynomial.interval
    lines = [f"// {polynomial.comment}, for x from {low} to {high}"]
    for (real, bits), terms in zip(PRECISIONS.items(), polynomial.terms, strict=True):
        coefficients, error = fit(polynomial, [bits] * terms)
        values = [literal(c, real) for c in coefficients]
        lines.append(function_source(polynomial.name, real, error, "horner", values))
    if polynomial.compensated:
        terms, sums = polynomial.compensated
        coefficients, error = fit(polynomial, [48] * sums + [24] * (terms - sums))
        values = [f"Sum<float>{sum_literal(c, 'float')}" for c in coefficients[:sums]]
        values += [literal(c, "float") for c in coefficients[sums:]]
        lines.append(function_source(polynomial.name, "Sum<float>", error, "sum_horner", values))
    return "\n".join(lines)


def constant_source(name: str, value: mpf, spare_bits: int) -> str:
    parts = [sum_literal(value, real, spare_bits) for real in PRECISIONS]
    body = statement(f"return choose_sum<Real>({', '.join(parts)});")
    return f"template <class Real>\nWAVECAST_FN Sum<Real> {name}() {{\n{body}\n}}"


def reduction_source() -> str:
    """The constants of the range reduction of sin and cos."""
    rest = mp.pi / 2
    for _ in range(2):
        rest -= rounded(rest, 24)
    bits = int(mp.floor(2 / mp.pi * 2**224))
    pieces = [mp.ldexp((bits >> (224 - 28 * i)) % 2**28, -28 * i) for i in range(1, 9)]
    call = statement(f"return use({', '.join(literal(p, 'double') for p in pieces)});")
    return (
        "// The third part of pi / 2, after the two of half_pi<float>().\n"
        f"constexpr float kHalfPiRest = {literal(rounded(rest, 24), 'float')};\n\n"
        "// 2 / pi in pieces of 28 bits, whose products with an f32 are exact in f64.\n"
        f"template <class Use>\nWAVECAST_FN auto with_two_over_pi(Use use) {{\n{call}\n}}"
    )


def header() -> str:
    return "\n\n".join(
        [
            "// Generated by tools/dev/coefficients.py. Do not edit.\n"
            "#ifndef WAVECAST_MATH_COEFFICIENTS_H\n#define WAVECAST_MATH_COEFFICIENTS_H",
            '#include "wavecast/math/sum.h"',
            "// clang-format off\nnamespace wavecast::math {",
            *(constant_source(*constant) for constant in CONSTANTS),
            reduction_source(),
            *map(polynomial_source, POLYNOMIALS),
            "}  // namespace wavecast::math\n// clang-format on",
            "#endif",
        ]
    )


if __name__ == "__main__":
    print(header())
