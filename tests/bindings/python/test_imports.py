import ast
from graphlib import TopologicalSorter

from caches import ROOT

PACKAGE = ROOT / "bindings/python/wavecast"


def imported_modules(path):
    """The package's own modules that a file imports anywhere, inside functions too."""
    for node in ast.walk(ast.parse(path.read_text())):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        prefix = ""
        if isinstance(node, ast.ImportFrom):
            prefix = "wavecast." * node.level + (f"{node.module}." if node.module else "")
        for alias in node.names:
            package, module, *_ = f"{prefix}{alias.name}.".split(".")
            if package == "wavecast":
                yield module if any(PACKAGE.glob(f"{module}.py*")) else "__init__"


def test_the_package_has_no_import_cycle():
    graph = {path.stem: set(imported_modules(path)) for path in PACKAGE.glob("*.py")}
    assert "_torch" in graph["_arrays"], "imports inside functions have to be seen"
    TopologicalSorter(graph).prepare()  # Raises a CycleError that lists the modules.
