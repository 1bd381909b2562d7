"""Tools and citations name a place in different words. Either word is understood in both."""

from collections.abc import Mapping
from typing import Any

_SAME_MEANING = (("start", "start_line", "line", "step"), ("end", "end_line"), ("path", "file"))


def with_declared_names(value: Any, schema: Mapping[str, Any]) -> Any:
    """`value`, with each key that `schema` lacks replaced by a free one of the same meaning."""
    if isinstance(value, list):
        return [with_declared_names(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return value
    declared = schema.get("properties", {})
    renamed: dict[str, Any] = {}
    for key, item in value.items():
        others = [name for names in _SAME_MEANING if key in names for name in names if name in declared]
        is_free = bool(others) and others[0] not in value and others[0] not in renamed
        name = others[0] if key not in declared and is_free else key
        renamed[name] = with_declared_names(item, declared.get(name, {}))
    return renamed
