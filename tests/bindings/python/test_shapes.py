"""The shapes that torch.compile is told, from _shapes.py, equal wavecast_output_shape's.

Kernels are prepared lazily and never launched, so nothing is compiled.
"""

import re

import numpy as np
import pytest

import wavecast
from wavecast._call import OpCall
from wavecast._plan import plan_launch
from wavecast._shapes import symbolic_outputs

# Small sizes show the padding of tiles, and large ones show a divisor that is off by one.
MATRICES = [(1, 4), (3, 0), (0, 8), (256, 256), (100_003, 100_004), (2, 3, 301, 1004)]
SHAPES = [(), (4,), (100_004,), *MATRICES]


def array(shape, dtype="f4"):
    """An array of any size, in the memory of one element."""
    return np.broadcast_to(np.zeros((), dtype), shape)


def check(op, **arguments):
    signature = OpCall(op, arguments, None).signature
    expected = plan_launch(signature).to_allocate
    restated = symbolic_outputs(signature, np.broadcast_shapes)
    assert [(list(shape), each) for shape, each in restated] == expected, signature


def choices(key):
    """The values of one of quantize's keys, from the library, so that new ones are tested too."""
    with pytest.raises(wavecast.InvalidArgumentError) as refusal:
        check("quantize", x=array(()), **{"scheme": "mx", key: "unknown"})
    return re.split(", | or ", str(refusal.value).partition("choose ")[2])


def test_every_scheme_and_scale_layout_has_the_librarys_shapes():
    # Those of "axis" are never computed.
    for scheme in set(choices("scheme")) - {"axis"}:
        if scheme in ("tensor", "token"):
            layouts = ["row_major"]
        elif scheme in ("group", "block"):
            layouts = ["row_major", "column_major"]
        else:
            layouts = choices("scale_layout")
        for layout in layouts:
            for shape in SHAPES:
                check("quantize", x=array(shape), scheme=scheme, scale_layout=layout)


@pytest.mark.parametrize(
    "keys",
    [
        {"scheme": "group", "group": 48},
        {"scheme": "group", "group": 1},
        {"scheme": "block", "group": 7, "block_rows": 5, "scale_layout": "column_major"},
        {"scheme": "MX", "group": 8, "scale_layout": "Aiter"},
        {"scheme": "nvfp4", "global_scale": 1.0},
        {"scheme": "tensor", "scale": 1.0},
    ],
    ids=str,
)
def test_quantize_follows_the_keys_that_override_a_scheme(keys):
    for shape in SHAPES:
        check("quantize", x=array(shape), **keys)


@pytest.mark.parametrize("op", ["silu_mul", "gelu_mul"])
@pytest.mark.parametrize("keys", [{}, {"scheme": "group", "unquantized": True}], ids=str)
def test_a_gated_activation_halves_x_unless_y_is_given(op, keys):
    for x in map(array, MATRICES):
        check(op, x=x, **keys)
        check(op, x=x, interleaved=True, **keys)
        check(op, x=x, y=x, **keys)


@pytest.mark.parametrize("keys", [{}, {"keepdims": False}, {"keepdims": True}], ids=str)
def test_reduce_drops_or_keeps_its_axis(keys):
    for shape in SHAPES:
        check("reduce", x=array(shape), fn="sum", **keys)
        for axis in range(-len(shape), len(shape)):
            check("reduce", x=array(shape), fn="sum", axis=axis, **keys)


def test_math_and_map_broadcast_all_their_inputs():
    column, row, stack = array((5, 1)), array((7,)), array((3, 1, 1))
    check("math", fn="fma", x=column, y=row, z=stack)
    check("map", expr="a == b ? c : 0", a=column, b=row, c=2.0)


def test_other_ops_keep_the_shape_of_x():
    x = array((3, 5, 64))
    check("to_fnuz", x=x)
    check("softmax", x=x, axis=0)
    check("log_softmax", x=x)
    check("dequantize", x=array(x.shape, "i1"), scale=array((3, 5, 1)), scheme="token")
    check("rmsnorm", x=x, weight=array((64,)), residual=x, scheme="token", unquantized=True)
    check("layernorm", x=x, weight="none", bias="none", residual=x)


def test_packed_arrays_count_bytes_and_their_scales_count_elements():
    packed = {"x": np.zeros((3, 96), "u1"), "from": "e2m3"}
    check("cast", **packed, to="f32")
    check("quantize", **packed, scheme="mx", to="e2m1", to_packed=True)
