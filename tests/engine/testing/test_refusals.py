"""A live host's refusal is known by the rule's reason."""

import json

from agentpacks.engine.testing.judge import _quotes


def test_a_reason_is_found_as_it_is_and_inside_json():
    reason = 'Keep out of "vendor".\nIt is not ours.'
    assert _quotes(f"Error: {reason}", reason) and _quotes(json.dumps({"error": reason}), reason)
    assert not _quotes("the file's text", reason) and not _quotes("the file's text", "")
