import ast
from pathlib import Path

import texseg


def test_the_plugin_uses_only_the_public_api_and_no_one_qt_binding():
    names = set()
    for file in (Path(texseg.__file__).parent / "napari").glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names |= {f"{node.module}.{alias.name}" for alias in node.names}
            elif isinstance(node, ast.Attribute):
                assert not node.attr.startswith("_") or ast.unparse(node.value) in ("self", "super()")
                names.add(ast.unparse(node))
    used = {name.split(".")[1] for name in names if name.startswith("texseg.")}
    assert {"segment", "load_model"} <= used <= {*texseg.__all__, "napari"}
    assert not any(name.startswith(("PySide", "PyQt")) for name in names)
