"""Programs of ops that Paddle's CPU build refuses even to save, having no kernel for them."""

import json
from dataclasses import dataclass, field

ATTRIBUTE_TAGS = {bool: "0.a_bool", int: "0.a_i64", float: "0.a_f32", str: "0.a_str"}


def tagged(value):
    if isinstance(value, list):
        return {"#": "0.a_array", "D": [tagged(element) for element in value]}
    return {"#": ATTRIBUTE_TAGS[type(value)], "D": value}


@dataclass(frozen=True)
class SingleOp:
    name: str
    # For each operand, the number of the program's input, or None where it is absent.
    operands: tuple[int | None, ...]
    attributes: dict = field(default_factory=dict)

    def replace_body(self, program_file):
        """Puts this op in place of all between the inputs and the outputs of a PIR program."""
        document = json.loads(program_file.read_text())
        block = document["program"]["regions"][0]["blocks"][0]
        inputs = [op for op in block["ops"] if op["#"] == "1.data"]
        outputs = [op for op in block["ops"] if op["#"] == "1.fetch"]
        values = [op["O"][0]["%"] for op in inputs]
        op = {
            "#": f"1.{self.name}",
            "I": [{"%": 0 if number is None else values[number]} for number in self.operands],
            "O": [{"%": fetch["I"][0]["%"], "TT": fetch["O"][0]["TT"]} for fetch in outputs],
            "A": [{"N": name, "AT": tagged(value)} for name, value in self.attributes.items()],
        }
        block["ops"] = [*inputs, op, *outputs]
        program_file.write_text(json.dumps(document))
