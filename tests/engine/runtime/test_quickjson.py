"""The quick path gives what `json` gives, errors included."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentpacks.engine.runtime import quickjson

LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(LEAVES, inner))


def result(function, argument):
    try:
        return repr(function(argument))
    except (ValueError, TypeError, RecursionError) as fault:
        return type(fault), str(fault)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(VALUES, st.integers(0, 40))
def test_values_and_their_cut_texts_go_as_in_json(value, cut):
    text = json.dumps(value)
    assert quickjson.dumps(value) == text
    for written in (text, text[:cut], json.dumps(value, ensure_ascii=False).encode() + b"\r\n"):
        assert result(quickjson.loads, written) == result(json.loads, written)


@pytest.mark.parametrize(
    "written", ["", " {}", "{} x", "{}\f", '"\n"', b"\xef\xbb\xbf{}", b'"\xff"', "1".encode("utf-16-le")]
)  # fmt: skip
def test_odd_texts_go_as_in_json(written):
    assert result(quickjson.loads, written) == result(json.loads, written)


def test_what_cannot_be_written_fails_as_in_json():
    circle = []
    circle.append(circle)
    for value in ({1}, {(1,): 2}, circle):
        assert result(quickjson.dumps, value) == result(json.dumps, value)
