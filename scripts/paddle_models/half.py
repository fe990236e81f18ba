"""Saves half-precision PIR programs with a Paddle that was built for the CPU alone.

Such a Paddle refuses to build an op in a type that it has no kernel for. The program is then
built in a stand-in type, and that type is renamed in the saved file.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

TYPE_TAGS = {"float16": "0.t_f16", "bfloat16": "0.t_bf16", "float64": "0.t_f64"}

# The other half type has the same type rules. float64 is the last resort, since float32 could not
# be told from the statistics and constants that stay float32 in a half-precision program.
STAND_INS = {"float16": ("bfloat16", "float64"), "bfloat16": ("float16", "float64")}


def is_argument_constant(node: dict[str, Any]) -> bool:
    """A one-element `full` carries a scalar argument, whose type does not follow the data's."""
    if node.get("#") != "1.full":
        return False
    return any(entry["N"] == "shape" and entry["AT"]["D"] == [1] for entry in node["A"])


def rename_type(node: Any, old: str, new: str) -> Any:
    if isinstance(node, list):
        return [rename_type(child, old, new) for child in node]
    if not isinstance(node, dict) or (old == "float64" and is_argument_constant(node)):
        return node
    if node.get("#") == TYPE_TAGS[old]:
        return {"#": TYPE_TAGS[new]}
    if node == {"#": "1.a_dtype", "D": old}:
        return {"#": "1.a_dtype", "D": new}
    return {key: rename_type(child, old, new) for key, child in node.items()}


def export_in_dtype(export: Callable[[str], None], dtype: str, program_file: Path) -> None:
    """Leaves a program in `dtype` at `program_file`, given a function that saves it in any type."""
    candidates = (dtype, *STAND_INS.get(dtype, ()))
    for candidate in candidates:
        try:
            export(candidate)
            break
        except TypeError:
            if candidate == candidates[-1]:
                raise
    if candidate != dtype:
        document = rename_type(json.loads(program_file.read_text()), candidate, dtype)
        program_file.write_text(json.dumps(document, separators=(",", ":")))
