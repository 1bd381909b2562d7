"""Models now and then write a list, an object or a number as a JSON string. Reading it as meant saves a turn."""

from collections.abc import Mapping
from typing import Any

from pydantic_core import from_json

_TYPES: Mapping[str, tuple[type, ...]] = {
    "array": (list,),
    "object": (dict,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
}


def as_declared(value: Any, schema: Mapping[str, Any]) -> Any:
    """`value`, with each string decoded where `schema` asks for another type and the string holds one."""
    wanted = _TYPES.get(str(schema.get("type")))
    if wanted and isinstance(value, str):
        try:
            decoded = from_json(value.encode(errors="replace"), allow_inf_nan=False)
        except ValueError:
            return value
        if type(decoded) in wanted:
            value = decoded
    if isinstance(value, list):
        return [as_declared(item, schema.get("items", {})) for item in value]
    if isinstance(value, dict):
        properties = schema.get("properties", {})
        return {name: as_declared(item, properties.get(name, {})) for name, item in value.items()}
    return value
