"""Random JSONC, laid out in every way that people and formatters do."""

import json

KEYS = ["a", "b", "hooks", "é", "//", 'q"']
SCALARS = [1, -2.5, True, None, "x", "http://x/*y*/", ",]", "\\", "é\u2028"]
GAPS = ["", "", " ", "\n", "\n  ", "\n\t", "\r\n    ", " // c, }\n", '/* " */', "\n/* a\n b */\n "]


def random_value(rng, depth=0):
    kind = rng.random()
    if depth > 2 or kind < 0.4:
        return rng.choice(SCALARS)
    if kind < 0.65:
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return random_object(rng, depth + 1)


def random_object(rng, depth=0):
    return {key: random_value(rng, depth) for key in rng.sample(KEYS, rng.randrange(4))}


def random_text(rng, value):
    gaps = rng.sample(GAPS, rng.randrange(1, 5))

    def gap():
        return rng.choice(gaps)

    def write(value):
        if not isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=rng.random() < 0.5)
        if isinstance(value, dict):
            parts = [f"{json.dumps(k)}{gap()}:{gap()}{write(v)}" for k, v in value.items()]
        else:
            parts = [write(item) for item in value]
        inside = ",".join(gap() + part + gap() for part in parts)
        comma = "," if parts and rng.random() < 0.3 else ""
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        return opening + inside + comma + gap() + closing

    body = rng.choice(["", "// end"]) if not value and rng.random() < 0.3 else write(value)
    return rng.choice(["", "", "\ufeff"]) + gap() + body + gap()
