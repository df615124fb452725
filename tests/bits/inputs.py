"""Makes the arguments of one call from a spec and a case."""

import math
from typing import NamedTuple

import numpy as np
import values
from cases import ELEMENTWISE, GATED
from draws import Draws
from formats import bits_of, encode, limits, pack
from layouts import PACKED_LAYOUTS, lay_out
from specs import BINARY, TERNARY, formats_of, parse

_GROUPS = {"group": 128, "block": 128, "mx": 32, "nvfp4": 16}
_SCALE_FORMATS = {"mx": "e8m0", "nvfp4": "e4m3fn"}
# The multiples of rows and columns that each tiled layout of scales is padded to.
TILES = {"aiter": (256, 8), "nvidia": (128, 4)}


class Tensor(NamedTuple):
    """An input as the codes of its elements. Packed elements are held as bytes, of format "u8"."""

    format: str
    codes: np.ndarray


def arguments_of(spec, case):
    """The keyword arguments of the op's Python function, with a Tensor for each array."""
    return _Inputs(spec, case).arguments()


def _divide_up(size, divisor):
    return -(-size // divisor)


class _Inputs:
    def __init__(self, spec, case):
        self.op, self.keys = parse(spec)
        self.case = case
        self.draws = Draws(f"{spec} {case}")
        self.scheme = self.keys.get("scheme")
        self.source, self.target = formats_of(self.keys)
        self.group = int(self.keys.get("group", _GROUPS.get(self.scheme, 2**30)))
        self.axis = -1 if self.scheme else int(self.keys.get("axis", -1))
        shape = list(case.shape)
        shape.insert(self.axis % len(shape), shape.pop())
        self.packs_inputs = bits_of(self.source) < 8 and "from_packed" not in self.keys
        packs_result = bits_of(self.target) < 8 and "to_packed" not in self.keys
        if self.packs_inputs or packs_result:
            # In Python, a packed row has to fill whole bytes.
            shape[-1] = _divide_up(shape[-1], 4) * 4
        self.shape = tuple(shape)

    def arguments(self):
        arguments = dict(self.keys)
        arguments.pop("from", None)
        if bits_of(self.source) < 8 or self.source in ("tf32", "u8"):
            arguments["from_"] = self.source
        if self.op != "to_fnuz":
            arguments.setdefault("to_packed", True)
        if self.op in ELEMENTWISE:
            arguments |= self._elementwise()
        elif self.op in GATED:
            arguments |= self._gated()
        else:
            arguments["x"] = self._tensor(self.source, self._codes(self.source))
        if self.op.endswith("norm"):
            arguments |= self._norm()
        if self.scheme:
            arguments |= self._scales()
        if "valid_rows" in self.keys:
            arguments["valid_rows"] = self._valid_rows()
        if self.keys.get("round") == "stochastic":
            arguments["seed"] = self.draws.pick([0, 42, 2**63 + 5])
            arguments["offset"] = self.draws.pick([0, 1001, 2**32 - 100])
        return arguments

    def _codes(self, name, kind=None, shape=None):
        """Codes from the function `kind` of values.py, in rows that run along the op's axis."""
        kind, shape = kind or self.case.values, list(shape or self.shape)
        width = shape.pop(self.axis)
        flat = (math.prod(shape), width)
        if kind != "ties":
            codes = getattr(values, kind)(self.draws, name, flat)
        elif self.op == "quantize":
            largest = float(self.keys.get("max", limits(self.target).max))
            codes = values.ties(self.draws, name, flat, self.target, largest, self.group)
        else:
            codes = values.short_mantissas(self.draws, name, flat)
        return np.moveaxis(codes.reshape(*shape, width), -1, self.axis)

    def _second_operand_codes(self, name, shape=None):
        """Ordinary values if those of x are extreme, so as not to mask the effect of x."""
        is_ordinary = self.case.values in ("every_code", "bits", "finite_bits")
        is_ordinary |= self.case.values == "magnitudes" and self.draws.chance(50)
        return self._codes(name, "normal" if is_ordinary else None, shape)

    def _tensor(self, name, codes, layout=None):
        layout = layout or self.case.layout
        if bits_of(name) >= 8 or not self.packs_inputs:
            return Tensor(name, lay_out(codes, layout))
        layout = layout if layout in PACKED_LAYOUTS else "sliced"
        return Tensor("u8", lay_out(pack(codes, name), layout))

    def _elementwise(self):
        fn = self.keys.get("fn")
        others = "yz" if fn in TERNARY else "y" if fn in BINARY else self.keys.keys() & {"y", "z"}
        tensors = {"x": self._tensor(self.source, self._codes(self.source))}
        for operand in sorted(others):
            name = self.keys.get(operand, self.source)
            shapes = [self.shape[-1:], *([] if self.packs_inputs else [(*self.shape[:-1], 1)])]
            shape = self.draws.pick(shapes) if self.draws.chance(25) else self.shape
            kind = "bits" if self.case.values == "every_code" else None
            tensors[operand] = self._tensor(name, self._codes(name, kind, shape))
        if "a" in self.keys:
            tensors["a"] = self.draws.pick([0.5, -1.7, 3e20])
        return tensors

    def _gated(self):
        name = self.keys.get("y", self.source)
        gate, up = self._codes(self.source), self._second_operand_codes(name)
        if "y" in self.keys:
            return {"x": self._tensor(self.source, gate), "y": self._tensor(name, up)}
        both = np.stack([gate, up], -1 if "interleaved" in self.keys else -2)
        return {"x": self._tensor(name, both.reshape(*self.shape[:-1], -1))}

    def _norm(self):
        tensors = {}
        for operand in ["weight", "bias"] if self.op == "layernorm" else ["weight"]:
            name = self.keys.get(operand, self.source)
            if name == "none":
                tensors[operand] = None
                continue
            # A weight for each head, as in QK-norm.
            shape = self.shape[1:] if self.draws.chance(30) else self.shape[-1:]
            kind = self.case.values if self.draws.chance(20) else "normal"
            layout = self.draws.pick([self.case.layout, "dense"])
            tensors[operand] = self._tensor(name, self._codes(name, kind, shape), layout)
        if name := self.keys.get("residual"):
            tensors["residual"] = self._tensor(name, self._second_operand_codes(name))
        return tensors

    def _scales(self):
        given = {}
        needs_scale = self.op == "dequantize" or self.scheme == "axis"
        usual = _SCALE_FORMATS.get(self.scheme, "f32") if needs_scale else None
        if name := self.keys.get("scale", usual):
            given["scale"] = self._scale(name, self._scale_shape())
        usual = "f32" if needs_scale and self.scheme == "nvfp4" else None
        if name := self.keys.get("global_scale", usual):
            given["global_scale"] = self._scale(name, ())
        if (name := self.keys.get("zero_point")) == "scalar":
            given["zero_point"] = self.draws.pick([0, 1])
        elif name:
            codes = values.bits(self.draws, name, self._scale_shape() or (1,))
            given["zero_point"] = Tensor(name, codes)
        return given

    def _scale(self, name, shape):
        """Scales that suit normal data, unless the case is one of extreme values."""
        stored, flat = "f32" if name == "scalar" else name, (math.prod(shape), 1)
        kind = self.case.values
        if kind == "ties":
            codes = encode(self.draws.choices(values.SHORT_FACTORS, flat), stored)
        elif kind in ("magnitudes", "specials", "bits") and self.draws.chance(60 if shape else 25):
            codes = getattr(values, kind)(self.draws, stored, flat)
        else:
            element = self.source if self.op == "dequantize" else self.target
            typical = 1 if stored == "e4m3fn" else 4 / float(limits(element).max)
            codes = encode((np.abs(self.draws.normal(flat)) + 0.1) * typical, stored)
        if name == "scalar":  # A scalar scale has to be finite and above 0.
            return float(np.clip(codes & 0x7FFFFFFF, 1, 0x7F7FFFFF).view(np.float32)[0, 0])
        is_tiled = self.keys.get("scale_layout") in TILES
        return self._tensor(name, codes.reshape(shape), "dense" if is_tiled else None)

    def _scale_shape(self):
        shape, axis = list(self.shape), int(self.keys.get("axis", -1))
        if self.scheme == "tensor":
            return ()
        if self.scheme == "axis":
            return (shape[axis],)
        shape[axis] = _divide_up(shape[axis], self.group)
        if self.scheme == "block":
            shape[-2] = _divide_up(shape[-2], int(self.keys.get("block_rows", 128)))
        layout = self.keys.get("scale_layout")
        if layout in TILES:
            sizes = zip([math.prod(shape[:-1]), shape[-1]], TILES[layout], strict=True)
            return tuple(_divide_up(size, tile) * tile for size, tile in sizes)
        return (*shape[:-2], shape[-1], shape[-2]) if layout == "column_major" else tuple(shape)

    def _valid_rows(self):
        """One count for each expert of a 3-D tensor, or else one for all rows."""
        parts = self.shape[0] if len(self.shape) == 3 else 1
        rows = math.prod(self.shape[:-1]) // parts
        counts = [
            self.draws.pick([0, 1, rows // 2, rows - 1, rows - 1, rows]) for _ in range(parts)
        ]
        name = self.keys["valid_rows"]
        return Tensor(name, encode(np.array(counts, float), name))
