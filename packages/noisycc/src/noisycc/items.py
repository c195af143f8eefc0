"""The content of items, as users hold it and as journals and judges get it."""

import json
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from combicore.errors import InputError


def as_items(items: Iterable[Any]) -> Sequence[Any]:
    """By position. Indexing a pandas object would go by column or label, and iterating a frame by column."""
    if hasattr(items, "iloc"):
        table: Any = items
        return table.to_dict("records") if table.ndim == 2 else table.tolist()
    return items if hasattr(items, "__getitem__") else list(items)  # type: ignore[return-value]


def item_as_json(item: Any, sort_keys: bool = False) -> str:
    try:
        return json.dumps(item, sort_keys=sort_keys, default=_plain)
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"items must be text, numbers, dates, lists or dicts, not {item!r:.60}") from error


def _plain(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else value.tolist()
