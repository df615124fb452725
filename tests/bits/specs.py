"""The specs of the sample, written as in docs/ops.md.

`QUICK` is checked by every run of the tests. `wide()` adds each op's usual specs, and random
combinations of all its keys.
"""

import shlex
from functools import cache
from itertools import product

from draws import Draws
from formats import DTYPES, FLOAT_DTYPES, bits_of

# These specs also run in GPU form: the GPU's kernel, with its warps emulated on the CPU.
QUICK_IN_GPU_FORM = [
    "cast from=f32 to=e4m3fn",
    "quantize from=bf16 scheme=mx to=e2m1",
    "rmsnorm from=bf16 residual=bf16 scheme=token to=e4m3fn",
    "silu_mul from=bf16 scheme=group to=e4m3fn",
    "layernorm from=f32",
    "gelu_mul from=f32",
    "softmax from=f16",
    "reduce from=f32 fn=sum axis=0",
]
QUICK = [
    *QUICK_IN_GPU_FORM,
    "cast from=bf16 to=e2m1 round=stochastic",
    "math fn=exp from=bf16",
    "map expr='a * x * sigmoid(x) + y' x=bf16 y=f32 a=scalar to=bf16",
    "to_fnuz from=e4m3fn",
    "quantize from=bf16 scheme=token to=e4m3fn",
    "quantize from=bf16 scheme=tensor to=e4m3fn",
    "quantize from=f16 scheme=group to=i8",
    "quantize from=bf16 scheme=group to=e4m3fnuz max=224 pow2=true round=stochastic",
    "quantize from=f32 scheme=block to=e4m3fn",
    "quantize from=bf16 scheme=nvfp4 to=e2m1 scale_layout=nvidia",
    "quantize from=f32 scheme=axis axis=0 to=u8 scale=f32 zero_point=u8",
    "dequantize from=e2m1 scheme=mx to=bf16",
    "dequantize from=i4 scheme=group group=48 scale=f16 zero_point=i8 to=f16",
    "rmsnorm from=bf16",
    "rmsnorm from=f16 weight_offset=1 stepwise=true scheme=mx to=e4m3fn unquantized=true",
    "layernorm from=bf16 residual=bf16",
    "silu_mul from=bf16",
    "silu_mul from=f32",
    "silu_mul from=f16 interleaved=true alpha=1.702 limit=7 up_offset=1 valid_rows=i32",
    "gelu_mul from=f16",
    "gelu_mul from=bf16 approximate=tanh",
    "softmax from=f32",
    "log_softmax from=bf16 to=f32",
    "reduce from=bf16 fn=absmax",
    "reduce from=f16 fn=mean to=f32",
]

USUAL = ["bf16", "f16", "f32"]
FLOATS = list(FLOAT_DTYPES)
MOSTLY_USUAL = [*USUAL * 14, *FLOATS]
SMALL_FLOATS = ["e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e2m3", "e3m2", "e2m1"]
SIGNED = ["i8", "i8", "i4", "i2", "i16"]
UNSIGNED = ["u8", "u8", "u4", "u2", "u16"]
ROUNDS = ["nearest_even", "nearest_away", "toward_zero", "down", "up", "odd", "stochastic"]
UNARY = [
    *("exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos", "tanh", "erf", "sqrt"),
    *("rsqrt", "rcp", "sigmoid", "silu", "gelu", "gelu_tanh", "relu", "neg", "abs", "floor"),
    *("ceil", "trunc", "rint", "round", "isnan", "isinf"),
]
INTEGER_BINARY = ["add", "sub", "mul", "div", "min", "max", "eq", "ne", "lt", "le", "gt", "ge"]
BINARY = [*INTEGER_BINARY, "min_nan", "max_nan", "add_clamped", "sub_clamped", "mul_clamped"]
TERNARY = ["fma", "fma_clamped"]
REDUCTIONS = ["sum", "mean", "min", "max", "absmax", "min_nan", "max_nan", "absmax_nan"]
POWERS_OF_TWO = [1, 2, 4, 8, 16, 32, 64, 128, 256]
OTHER_GROUPS = [3, 7, 24, 48, 100, 129, 255, 512, 1000]
# For map. In each, x, y and z are tensors, and a is a scalar.
EXPRESSIONS = [
    "x * sigmoid(x)",
    "a * x + y",
    "fma(x, y, z) - x * y",
    "x > y ? exp(-abs(x)) : log(y) / a",
    "gelu(x) * y + gelu_tanh(z)",
    "bf16(x * a) + e4m3fn(y) - i8(x) * i8_nosat(y)",
    "where(isnan(x) || !y && x <= 0.5, -inf, max(x, min_nan(y, 2)))",
    "tanh(x / 30) * 30 + rsqrt(y * y + 1e-3f)",
    "sin(x) * cos(y) + erf(sqrt(z)) - rint(x)",
]


def parse(spec):
    """The op, and its keys as text."""
    op, *words = shlex.split(spec)
    return op, dict(word.split("=", 1) for word in words)


def formats_of(keys):
    """The formats of x and of the first result. A spec with a scheme has to give `to`."""
    source = keys.get("from") or keys["x"]
    return source, keys.get("to", source)


@cache
def wide():
    specs = [*QUICK, *_usual_specs()]
    for op, (count, draw_keys) in _RANDOM.items():
        for index in range(count):
            draws = Draws(f"{op} {index}")
            keys = draw_keys(draws, op)
            keys |= _common_keys(draws, op, keys)
            words = [f"{name}={shlex.quote(str(value))}" for name, value in keys.items()]
            specs.append(" ".join([op, *words]))
    return list(dict.fromkeys(specs))


def _usual_specs():
    """The specs that models use, which are the likeliest to have a fast path."""
    fused = ["scheme=token to=e4m3fn", "scheme=token to=i8", "scheme=group to=e4m3fn"]
    fused += ["scheme=mx to=e2m1", "scheme=tensor to=e4m3fn scale=f32"]
    recipes = ["scheme=tensor to=e4m3fn", "scheme=block to=e4m3fn", "scheme=mx to=e4m3fn"]
    recipes += ["scheme=token to=e4m3fnuz", "scheme=group to=i8", "scheme=nvfp4 to=e2m1"]
    for name in USUAL:
        for to in [*USUAL, *SMALL_FLOATS, "e8m0", "i8", "i4"]:
            yield f"cast from={name} to={to}"
            yield f"cast from={to} to={name}"
        for fn in [*UNARY[:17], "add", "mul", "div", "fma"]:
            yield f"math fn={fn} from={name}"
        for recipe in [*fused, *recipes]:
            yield f"quantize from={name} {recipe}"
        for scheme in ["tensor", "token", "group", "block", "mx"]:
            yield f"dequantize from=e4m3fn scheme={scheme} to={name}"
        for element, scheme in [("e2m1", "mx"), ("e2m1", "nvfp4"), ("i8", "token")]:
            yield f"dequantize from={element} scheme={scheme} to={name}"
        norms = [f"{op} from={name}" for op in ["rmsnorm", "layernorm"]]
        gated = [f"{op} from={name}" for op in ["silu_mul", "gelu_mul"]]
        norms += [f"{norm} residual={name}" for norm in norms]
        gated += [f"gelu_mul from={name} approximate=tanh"]
        yield from [*norms, *gated]
        for start in gated:
            yield f"{start} y={name}"
            yield f"{start} stepwise=true"
            if name != "f32":  # shows the bits that rounding to 16 would hide
                yield f"{start} to=f32"
        for start, recipe in product([norms[0], norms[2], gated[0]], fused):
            yield f"{start} {recipe}"
        for op in ["softmax", "log_softmax"]:
            yield f"{op} from={name}"
            yield f"{op} from={name} axis=0"
        if name != "f32":
            for op in ["rmsnorm", "layernorm", "softmax", "log_softmax"]:
                yield f"{op} from={name} to=f32"
            yield f"reduce from={name} fn=sum to=f32"
            yield f"reduce from={name} fn=sum axis=0 to=f32"
        for fn in REDUCTIONS[:5]:
            yield f"reduce from={name} fn={fn}"
            yield f"reduce from={name} fn={fn} axis=0"
    for name in [*USUAL, "e8m0"]:
        yield f"to_fnuz from={name}"
    for fn in [*UNARY, *BINARY, *TERNARY]:
        yield f"math fn={fn} from={Draws(fn).pick(USUAL)}"


def _maybe(draws, percent, **choices):
    """Includes each key with a chance of `percent`, and picks one of its values."""
    return {name: draws.pick(each) for name, each in choices.items() if draws.chance(percent)}


def _common_keys(draws, op, keys):
    common = _maybe(draws, 10, portable=["true"])
    is_exact = op == "math" and keys.get("from") in ["f64", *DTYPES.keys() - FLOAT_DTYPES.keys()]
    if not is_exact:
        percent = 80 if op == "cast" else 25
        common |= _maybe(draws, percent, round=[*ROUNDS, "stochastic"])
        if "scheme" not in keys or op == "dequantize":
            common |= _maybe(draws, percent // 2, saturate=["true", "false"])
    source, target = formats_of(keys)
    if bits_of(source) < 8:
        # Python cannot pass a packed zero point.
        can_pack = keys.get("zero_point") not in ("i2", "i4", "u2", "u4")
        common |= _maybe(draws, 35 if can_pack else 100, from_packed=["false"])
    if bits_of(target) < 8:
        # Python would otherwise take `to` from the bytes that it is given to write into.
        common["to"] = target
        can_pack = op != "reduce" and ("scheme" in keys or "axis" not in keys)
        common |= _maybe(draws, 35 if can_pack else 100, to_packed=["false"])
    if op not in ("cast", "math", "map") and "axis" not in keys:
        common |= _maybe(draws, 12, valid_rows=["i32", "i64"])
    return common


def _cast_keys(draws, op):
    return {"from": draws.pick([*DTYPES, *USUAL * 5]), "to": draws.pick([*DTYPES, *SMALL_FLOATS])}


def _math_keys(draws, op):
    if draws.chance(20):
        fn = draws.pick([*INTEGER_BINARY, "neg", "abs", "relu"])
        return {"fn": fn, "from": draws.pick(["f64", "i8", "u8", "i16", "i32", "u32", "i64"])}
    floats = [name for name in MOSTLY_USUAL if name not in ("f64", "tf32")]
    keys = {"fn": draws.pick([*UNARY, *BINARY, *TERNARY]), "from": draws.pick(floats)}
    if keys["fn"] not in UNARY:
        keys |= _maybe(draws, 30, y=USUAL)
    return keys | _maybe(draws, 60, to=[*USUAL, *USUAL, *SMALL_FLOATS])


def _map_keys(draws, op):
    expression = draws.pick(EXPRESSIONS)
    words = "".join(each if each.isalnum() else " " for each in expression).split()
    formats = [*USUAL * 3, "e4m3fn", "e5m2", "f64", "i8", "i32"]
    keys = {"expr": expression} | {name: draws.pick(formats) for name in "xyz" if name in words}
    if "a" in words:
        keys["a"] = "scalar"
    return keys | {"to": draws.pick([*USUAL * 3, *SMALL_FLOATS, "i8"])}


def _scheme_keys(draws, scheme, groups):
    keys = {"scheme": scheme}
    if scheme in ("group", "block", "mx", "nvfp4"):
        keys |= _maybe(draws, 70 if scheme in ("group", "block") else 30, group=groups)
        tiled = ["aiter", "nvidia"] if scheme in ("mx", "nvfp4") else []
        keys |= _maybe(draws, 50 if tiled else 25, scale_layout=["column_major", *tiled])
    if scheme == "block":
        keys |= _maybe(draws, 60, block_rows=[1, 2, 5, 16, 64])
    return keys


def _given_scale_keys(draws, element_key):
    """`element_key` is the key that names the narrow format: "to" or "from"."""
    scheme = draws.pick(["tensor", "token", "group", "group", "block", "mx", "nvfp4", "axis"])
    keys = _scheme_keys(draws, scheme, POWERS_OF_TWO + OTHER_GROUPS)
    if scheme in ("mx", "nvfp4"):
        keys[element_key] = draws.pick([*SMALL_FLOATS, "e2m1", "e2m1", "i8"])
        if scheme == "mx":
            return keys | {"scale": "e8m0"}
        return keys | {"scale": "e4m3fn", "global_scale": draws.pick(["f32", "scalar"])}
    element = keys[element_key] = draws.pick([*SMALL_FLOATS, "e4m3fn", *SIGNED, *UNSIGNED])
    scalar = ["scalar"] * 2 if scheme == "tensor" else []
    keys["scale"] = draws.pick(["f32", "f32", "f32", "bf16", "f16", *scalar])
    if element not in FLOAT_DTYPES:
        whole_bytes = element if bits_of(element) >= 8 else element[0] + "8"
        keys |= _maybe(draws, 70, zero_point=[element, whole_bytes, *scalar])
    if scheme == "axis" or (scheme == "group" and "scale_layout" not in keys and draws.chance(40)):
        keys["axis"] = draws.pick([0, 0, 1, -1, -2])
    return keys


def _computed_scale_keys(draws, is_fused):
    schemes = ["token", "token", "group", "group", "mx", "nvfp4"]
    scheme = draws.pick(schemes if is_fused else [*schemes, "group", "tensor", "block"])
    any_group = not is_fused and scheme in ("group", "block")
    keys = _scheme_keys(draws, scheme, POWERS_OF_TWO + (OTHER_GROUPS if any_group else []))
    if scheme == "nvfp4":
        keys |= _maybe(draws, 100 if is_fused else 50, global_scale=["f32", "scalar"])
        return keys | {"to": draws.pick(["e2m1", "e2m1", "e2m1", "e2m3", "e4m3fn"])}
    to = keys["to"] = draws.pick([*SMALL_FLOATS, "e4m3fn", "e4m3fn", "e2m1", *SIGNED])
    if to == "i2" and scheme == "mx":  # MX needs elements that reach 2
        to = keys["to"] = "i4"
    if to != "i2":
        keys |= _maybe(draws, 20, max=[4, 5.5] if bits_of(to) < 8 or to == "i8" else [224, 100.5])
    if scheme == "mx":
        return keys | _maybe(draws, 70, scale_round=["ceil", "even", "rceil"])
    keys |= _maybe(draws, 15, ub=[0.75, 1200], min_amax=[0, 1e-10, 0.5], min_scale=[0, 1e-3])
    keys |= _maybe(draws, 20, pow2=["true"], reciprocal_max=["true"])
    in_one_pass = scheme in ("token", "group") and keys.get("group", 128) in POWERS_OF_TWO
    if in_one_pass and draws.chance(25):
        return keys | {"reciprocal_amax": "true"}
    return keys | _maybe(draws, 40, reciprocal=["true", "false"])


def _quantize_keys(draws, op):
    keys = {"from": draws.pick(MOSTLY_USUAL)}
    if draws.chance(70):
        return keys | _computed_scale_keys(draws, is_fused=op != "quantize")
    keys |= _given_scale_keys(draws, "to")
    if keys["scheme"] not in ("mx", "nvfp4"):
        keys |= _maybe(draws, 40, reciprocal=["true", "false"])
    return keys


def _dequantize_keys(draws, op):
    keys = _given_scale_keys(draws, "from")
    if keys["from"] in ("i16", "u16") and draws.chance(50):
        keys["from"] = keys["from"][0] + "32"
    return {"from": keys.pop("from"), **keys, "to": draws.pick(MOSTLY_USUAL)}


def _plain_or_fused_keys(draws, op):
    if draws.chance(50):
        keys = _quantize_keys(draws, op) | _maybe(draws, 30, via=USUAL, unquantized=["true"])
    else:
        keys = {"from": draws.pick(MOSTLY_USUAL)} | _maybe(draws, 50, to=[*USUAL * 5, *FLOATS])
    return keys | _maybe(draws, 25, stepwise=["true"])


def _norm_keys(draws, op):
    keys = _plain_or_fused_keys(draws, op)
    if keys["from"] == "tf32" or bits_of(keys["from"]) < 8:  # from_= applies to x alone
        keys |= {"weight": "f32"} | ({"bias": "bf16"} if op == "layernorm" else {})
    keys |= _maybe(draws, 35, weight=[*USUAL, "none"], residual=USUAL, eps=[0, 1e-12, 1e-5, 0.25])
    if op == "layernorm":
        keys |= _maybe(draws, 40, bias=[*USUAL, "none", "none"])
    if keys.get("weight") != "none":
        keys |= _maybe(draws, 20, weight_offset=[1, -0.5])
    return keys


def _gated_keys(draws, op):
    keys = _plain_or_fused_keys(draws, op)
    keys |= _maybe(draws, 25, y=USUAL) or _maybe(draws, 35, interleaved=["true"])
    keys |= _maybe(draws, 25, alpha=[1.702, 0.5], limit=[7, 0.3], up_offset=[1, -0.25])
    if op == "gelu_mul" and "alpha" not in keys:
        keys |= _maybe(draws, 50, approximate=["tanh"])
    return keys


def _softmax_keys(draws, op):
    keys = {"from": draws.pick(MOSTLY_USUAL)} | _maybe(draws, 60, to=[*USUAL * 5, *FLOATS])
    return keys | _maybe(draws, 35, axis=[0, 1, -2])


def _reduce_keys(draws, op):
    keys = _softmax_keys(draws, op) | {"fn": draws.pick([*REDUCTIONS, "sum", "mean"])}
    return keys | _maybe(draws, 25, keepdims=["true"])


# For each op, the number of random specs, and the function that draws their keys.
_RANDOM = {
    "cast": (110, _cast_keys),
    "math": (60, _math_keys),
    "map": (30, _map_keys),
    "quantize": (220, _quantize_keys),
    "dequantize": (70, _dequantize_keys),
    "rmsnorm": (80, _norm_keys),
    "layernorm": (50, _norm_keys),
    "silu_mul": (70, _gated_keys),
    "gelu_mul": (50, _gated_keys),
    "softmax": (35, _softmax_keys),
    "log_softmax": (30, _softmax_keys),
    "reduce": (60, _reduce_keys),
}
