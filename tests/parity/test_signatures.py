"""graphc's operand counts against the signatures in the headers that Paddle installs."""

import json
import re
from pathlib import Path

import paddle

HEADER = Path(paddle.__file__).parent / "include/paddle/fluid/pir/dialect/operator/ir/pd_op.h"
TENSOR = {"#": "0.t_dtensor", "D": [{"#": "0.t_f32"}, [2], "NCHW", [], 0]}


def operand_counts():
    for text in HEADER.read_text().split("\nclass "):
        if name := re.search(r'return "pd_op\.(\w+)"', text):
            yield name[1], text.count("return operand_source(")


def test_one_operand_too_many_is_refused_with_the_right_count(graphc, tmp_path):
    known = graphc.op_names()
    counts = {name: count for name, count in operand_counts() if name in known}
    assert len(counts) > 400
    name = {"N": "name", "AT": {"#": "0.a_str", "D": "x"}}
    ops = [{"#": "1.data", "A": [name], "O": [{"%": 1, "TT": TENSOR}]}]
    for op, count in counts.items():
        result = len(ops) + 1
        operands = [{"%": 1}] * (count + 1)
        ops.append({"#": f"1.{op}", "I": operands, "O": [{"%": result, "TT": TENSOR}]})
        ops.append({"#": "1.fetch", "I": [{"%": result}]})
    program = {"regions": [{"blocks": [{"ops": ops}]}]}
    model = tmp_path / "model.json"
    model.write_text(json.dumps({"base_code": {"magic": "pir", "version": 4}, "program": program}))

    explanation = graphc.call("explain", model)
    stated = dict(re.findall(r"^\W*(\w+)\b.*knows it only with (\d+)", explanation, re.MULTILINE))
    assert stated == {name: str(count) for name, count in counts.items()}
