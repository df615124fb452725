"""Rewrites the generated tables in docs/ops.md from the ops that the built library declares.

Each table lies between `<!-- generated: WHAT -->` and `<!-- end generated -->`, where WHAT is:

    ops                   every op, with a link to its section
    keys shared by OP...  the keys that those ops all declare alike
    keys of OP...         those ops' keys, tensors and scalars

A key that an earlier table describes is only named. An op with no `keys of` table gets a new
section at the end of the page.
"""

import ctypes
import itertools
import re
import textwrap
from collections.abc import Iterable, Sequence
from ctypes import POINTER, c_char_p, c_int32, c_size_t
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/ops.md"
LIBRARY = ROOT / "build/lib/libwavecast.so"
END = "<!-- end generated -->"
REGION = re.compile(rf"(<!-- generated: (.*?) -->\n).*?{END}", re.DOTALL)

# By the WAVECAST_KEY_ constants of wavecast.h. A key that has choices lists them instead.
VALUES = {
    1: "a format",
    2: "a rounding mode",
    3: "`true`, `false`",
    5: "text",
    6: "an integer",
    7: "a number",
    8: "an operand",
}


# These four mirror wavecast_key_info and the structs after it in wavecast.h.
class KeyInfo(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("help", c_char_p),
        ("type", c_int32),
        ("is_required", c_int32),
        ("choices", POINTER(c_char_p)),
        ("choice_count", c_size_t),
    )


class TensorInfo(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("help", c_char_p),
        ("shape", c_int32),
        ("is_optional", c_int32),
        ("format", c_int32),
        ("bits", c_int32),
    )


class ScalarInfo(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("help", c_char_p),
        ("type", c_int32),
        ("is_optional", c_int32),
    )


class OpInfo(ctypes.Structure):
    _fields_ = (
        ("struct_size", c_size_t),
        ("name", c_char_p),
        ("help", c_char_p),
        ("spec", c_char_p),
        ("keys", POINTER(KeyInfo)),
        ("key_count", c_size_t),
        ("inputs", POINTER(TensorInfo)),
        ("input_count", c_size_t),
        ("outputs", POINTER(TensorInfo)),
        ("output_count", c_size_t),
        ("scalars", POINTER(ScalarInfo)),
        ("scalar_count", c_size_t),
    )


@dataclass(frozen=True)
class Key:
    name: str
    values: str
    help: str
    is_required: bool = False


@dataclass(frozen=True)
class Op:
    """The tensors and scalars are in Markdown."""

    name: str
    help: str
    keys: list[Key]
    inputs: list[str]
    outputs: list[str]
    scalars: list[str]


def read_key(info: KeyInfo) -> Key:
    choices = ", ".join(f"`{each.decode()}`" for each in info.choices[: info.choice_count])
    values = choices or VALUES[info.type]
    return Key(info.name.decode(), values, info.help.decode(), bool(info.is_required))


def read_tensor(info: TensorInfo) -> str:
    name = info.name.decode()
    if name == "*":
        return "those that the spec names"
    return f"[`{name}`]" if info.is_optional else f"`{name}`"


def read_op(info: OpInfo) -> Op:
    return Op(
        name=info.name.decode(),
        help=info.help.decode(),
        keys=[read_key(key) for key in info.keys[: info.key_count]],
        inputs=[read_tensor(tensor) for tensor in info.inputs[: info.input_count]],
        outputs=[read_tensor(tensor) for tensor in info.outputs[: info.output_count]],
        scalars=[f"`{scalar.name.decode()}`" for scalar in info.scalars[: info.scalar_count]],
    )


def declared_ops() -> list[Op]:
    describe = ctypes.CDLL(str(LIBRARY)).wavecast_describe_op
    describe.argtypes, describe.restype = [c_size_t], POINTER(OpInfo)
    pointers = itertools.takewhile(bool, map(describe, itertools.count()))
    return [read_op(pointer.contents) for pointer in pointers]


def escaped(text: str) -> str:
    return re.sub(r"[*|<\[\\]", r"\\\g<0>", text)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *others = (f"| {' | '.join(cells)} |" for cells in [header, *rows])
    return "\n".join([first, "|---" * len(header) + "|", *others])


def bullet(label: str, items: Iterable[str]) -> str:
    return textwrap.fill(f"- {label}: {', '.join(items)}.", 100, subsequent_indent="  ")


def section_anchors(text: str) -> dict[str, str]:
    """For each op that has a `keys of` table, the anchor of the heading above that table."""
    anchors, heading = {}, ""
    for line in text.splitlines():
        if match := re.fullmatch(r"#+ (.*)", line):
            heading = match[1].lower().replace(" ", "-")
        elif match := re.fullmatch(r"<!-- generated: keys of (.*) -->", line):
            anchors.update(dict.fromkeys(match[1].split(), heading))
    return anchors


class Tables:
    """Makes a page's tables from top to bottom, and remembers which keys they have described."""

    def __init__(self, ops: Sequence[Op], anchors: dict[str, str]) -> None:
        self.ops = {op.name: op for op in ops}
        self.anchors = anchors
        self.described: set[Key] = set()

    def make(self, what: str) -> str:
        if what == "ops":
            links = {name: f"[`{name}`](#{self.anchors[name]})" for name in self.ops}
            rows = ((links[op.name], escaped(op.help)) for op in self.ops.values())
            return table(["Op", "Computes"], rows)
        if what.startswith("keys shared by "):
            ops = self.find(what.removeprefix("keys shared by "))
            shared = [key for key in ops[0].keys if all(key in op.keys for op in ops)]
            return self.describe_new(shared, ops)
        if what.startswith("keys of "):
            return self.describe_ops(self.find(what.removeprefix("keys of ")))
        raise ValueError(f"unknown table '{what}': choose ops, keys shared by, or keys of")

    def find(self, names: str) -> list[Op]:
        for name in names.split():
            if name not in self.ops:
                raise ValueError(f"the library has no op '{name}': take it out of the marker")
        return [self.ops[name] for name in names.split()]

    def describe_new(self, keys: Sequence[Key], ops: Sequence[Op]) -> str:
        rows = []
        for key in keys:
            if key in self.described:
                continue
            owners = [f"`{op.name}`" for op in ops if key in op.keys]
            name = f"`{key.name}`"
            name += " (required)" if key.is_required else ""
            name += f" ({', '.join(owners)} only)" if len(owners) < len(ops) else ""
            rows.append((name, key.values, escaped(key.help)))
        self.described.update(keys)
        return table(["Key", "Takes", "Meaning"], rows) if rows else ""

    def describe_ops(self, ops: Sequence[Op]) -> str:
        keys = list(dict.fromkeys(key for op in ops for key in op.keys))
        lists = [("Keys described above", [f"`{k.name}`" for k in keys if k in self.described])]
        for label, each in (
            ("Inputs", [op.inputs for op in ops]),
            ("Outputs", [op.outputs for op in ops]),
            ("Launch scalars", [op.scalars for op in ops]),
        ):
            if all(names == each[0] for names in each):
                lists.append((label, each[0]))
            else:
                lists += ((f"{label} of `{op.name}`", each[i]) for i, op in enumerate(ops))
        bullets = "\n".join(bullet(label, items) for label, items in lists if items)
        return f"{self.describe_new(keys, ops)}\n\n{bullets}".lstrip()


def updated(text: str, ops: Sequence[Op]) -> str:
    for op in ops:
        if op.name not in section_anchors(text):
            text += f"\n## {op.name}\n\n<!-- generated: keys of {op.name} -->\n{END}\n"
    tables = Tables(ops, section_anchors(text))
    return REGION.sub(lambda match: f"{match[1]}\n{tables.make(match[2])}\n\n{END}", text)


if __name__ == "__main__":
    PAGE.write_text(updated(PAGE.read_text(), declared_ops()))
