"""Finds the examples in a page's code blocks. docs/building.md lists the markers."""

import re
from dataclasses import dataclass, field

from pages import parse

INTERPRETED = {"sh", "console", "python", "pycon"}
COMPILED = {"c", "cpp"}
MARKER = re.compile(r"<!-- example: (?:(skip), \S.*|(file) (\S+)|(output|fails)) -->\s*")


class PageError(Exception):
    """A code block would go unchecked."""


@dataclass
class Example:
    place: str  # PAGE:LINE
    language: str
    code: str
    must_fail: bool = False
    output: str = ""  # what the page shows for a C or C++ program


@dataclass
class PageExamples:
    examples: list[Example] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)

    def add(self, place, language, code, marker, file_name):
        if marker == "skip":
            return
        if marker == "file":
            self.files[file_name] = self.files.get(file_name, "") + code
        elif marker == "output":
            self.last_program(place, COMPILED).output += code
        elif language in INTERPRETED and (marker is None or language == "console"):
            self.examples.append(Example(place, language, code, must_fail=marker == "fails"))
        elif language not in COMPILED or marker is not None:
            raise PageError(
                f"{place}: this block cannot be run. Give it a language that can, or put"
                " '<!-- example: skip, REASON -->' before it: see docs/building.md"
            )
        elif "int main(" in code:
            self.examples.append(Example(place, language, code))
        else:
            program = self.last_program(place, {language})
            program.code = program.code.rstrip().removesuffix("}") + code + "}\n"

    def last_program(self, place, languages):
        for example in reversed(self.examples):
            if example.language in languages:
                return example
        raise PageError(f"{place}: no program with 'int main(' comes before this block")


def blocks(page):
    """Each code block's place, language and text, and its marker's word and file name."""
    tokens = parse(page)
    marker = file_name = None
    for index, token in enumerate(tokens):
        place = f"{page.name}:{token.map[0] + 1 if token.map else 0}"
        if token.type in ("fence", "code_block"):
            yield place, token.info.strip(), token.content, marker, file_name
            marker = file_name = None
        elif token.type == "html_block" and token.content.startswith("<!-- example"):
            match = MARKER.fullmatch(token.content)
            if not match or [each.type for each in tokens[index + 1 : index + 2]] != ["fence"]:
                raise PageError(f"{place}: this marker is misspelt, or no code block follows it")
            marker, file_name = match[1] or match[2] or match[4], match[3]


def examples_of(page):
    found = PageExamples()
    for block in blocks(page):
        found.add(*block)
    if not found.examples:
        raise PageError(f"{page.name} has no example that runs")
    code = "".join(example.code for example in found.examples)
    for name in found.files:
        # CMake finds its file by the folder.
        if name not in code and not (name == "CMakeLists.txt" and "cmake -S ." in code):
            raise PageError(f"{page.name}: no example that runs uses the file {name}")
    return found
