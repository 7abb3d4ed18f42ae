"""`json.loads` and `json.dumps`, without the import of `json`.

That import brings in `re`, `enum` and `collections`, and takes a quarter of a hook's time. This
calls the C code beneath `json`, and leaves to `json` whatever that refuses, errors included.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Pairs = Callable[[list[tuple[str, Any]]], Any]


class _Defaults:
    """What the scanner reads from a `json.JSONDecoder`."""

    strict, object_hook = True, None
    parse_int, parse_float, parse_constant = int, float, float

    def __init__(self, object_pairs_hook: Pairs | None) -> None:
        self.object_pairs_hook = object_pairs_hook


def loads(given: str | bytes, object_pairs_hook: Pairs | None = None) -> Any:
    try:
        import _json

        text = (given if isinstance(given, str) else given.decode()).rstrip(" \t\r\n")
        value, end = _json.make_scanner(_Defaults(object_pairs_hook))(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except Exception:
        pass
    import json

    return json.loads(given, object_pairs_hook=object_pairs_hook)


def dumps(value: Any, ensure_ascii: bool = True) -> str:
    try:
        import _json

        quote = _json.encode_basestring_ascii if ensure_ascii else _json.encode_basestring
        encode = _json.make_encoder({}, None, quote, None, ": ", ", ", False, False, True)  # type: ignore[arg-type]
        return "".join(encode(value, 0))
    except Exception:
        import json

        return json.dumps(value, ensure_ascii=ensure_ascii)
