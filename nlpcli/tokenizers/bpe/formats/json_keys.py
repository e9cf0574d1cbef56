"""Reading JSON that may be damaged, so that every complaint names the key at fault."""

import json
from dataclasses import dataclass
from typing import Any

from nlpcli.core.errors import NlpcliError

_REQUIRED: Any = object()
_TYPE_NAMES = {
    dict: "an object",
    list: "a list",
    str: "a string",
    int: "a whole number",
    bool: "true or false",
}


@dataclass(frozen=True)
class Keys:
    """A JSON object, and the path to it, such as `pre_tokenizer.pretokenizers[0].`"""

    values: dict[str, Any]
    path: str = ""

    def get(self, key: str, expected: type, default: Any = _REQUIRED) -> Any:
        value = self.values.get(key)
        if value is None and default is not _REQUIRED:
            return default
        if type(value) is not expected:
            raise self.damaged(key, "is missing" if value is None else f"should be {_TYPE_NAMES[expected]}")
        return value

    def child(self, key: str) -> "Keys":
        return Keys(self.get(key, dict), f"{self.path}{key}.")

    def children(self, key: str) -> list["Keys"]:
        items = {f"{key}[{index}]": item for index, item in enumerate(self.get(key, list, []))}
        return [Keys(items, self.path).child(name) for name in items]

    def steps(self, key: str, list_key: str) -> list["Keys"]:
        """A stage of the pipeline as a flat list: it may be absent, one step, or a Sequence of them."""
        if self.values.get(key) is None:
            return []
        return self.child(key).flattened(list_key)

    def flattened(self, list_key: str) -> list["Keys"]:
        if self.get("type", str) != "Sequence":
            return [self]
        return [step for child in self.children(list_key) for step in child.flattened(list_key)]

    def allow_only(self, key: str, *allowed: object) -> None:
        if self.values.get(key) not in allowed:
            raise self.unsupported(key)

    def damaged(self, key: str, cause: str) -> NlpcliError:
        return NlpcliError(f"the file is damaged: {self.path}{key} {cause}; copy it again")

    def unsupported(self, key: str, remark: str = "") -> NlpcliError:
        value = json.dumps(self.values.get(key), ensure_ascii=False)[:60]
        return NlpcliError(
            f"{self.path}{key} is {value}, which nlpcli does not support{remark}; "
            "use the tokenizers library for this file"
        )


def parse(data: bytes) -> Keys:
    try:
        values = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise NlpcliError(f"the file is damaged: it is not JSON ({error}); copy it again") from error
    if not isinstance(values, dict):
        raise NlpcliError("not a tokenizer.json: it should hold one JSON object")
    return Keys(values)
