"""Parses Python before it is written, and shows what would change."""

import ast
import difflib
import json
import sys
from pathlib import Path

edit = json.load(sys.stdin)["tool_input"]
try:
    tree = ast.parse(edit["content"])
except SyntaxError as error:
    print(f"line {error.lineno} does not parse")
    sys.exit(2)
print([node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)])
before = Path(edit["file_path"]).read_text().splitlines(keepends=True)
sys.stdout.writelines(difflib.unified_diff(before, edit["content"].splitlines(keepends=True)))
