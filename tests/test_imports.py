import ast
from graphlib import TopologicalSorter
from pathlib import Path

import xtile_widget

PACKAGE = Path(xtile_widget.__file__).parent


def imported_modules(path):
    """Imports inside functions, and those for type checking alone, count too."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{each.name}" for each in node.names))


def test_no_modules_import_each_other_in_a_circle():
    paths = {".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path for path in PACKAGE.rglob("*.py")}
    imports = {name: paths.keys() & set(imported_modules(path)) for name, path in paths.items()}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("xtile_widget.cutpoints.engine.search") < order.index("xtile_widget.widgets.app.app")
