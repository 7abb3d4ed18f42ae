"""What a line's exit status proves about the commands in it."""

from __future__ import annotations

from agentpacks.engine.runtime.shell.tree import OUTPUT, Pipeline
from agentpacks.engine.runtime.shell.wrappers import is_assignment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# A proof is a set of these bits: the outcomes of the line that must also be the command's.
SUCCESS, FAILURE = 1, 2
BOTH = SUCCESS | FAILURE

# The wrappers that do not simply pass on their command's status.
KEPT_BY = {"timeout": SUCCESS, "flock": SUCCESS}
KEPT_BY.update(dict.fromkeys(("xargs", "watch", "trap", "setsid", "coproc"), 0))
_CANNOT_FAIL = ("export", "set", "unset", "echo", "true", ":")


def cannot_fail(pipeline: Pipeline) -> bool:
    node = pipeline.nodes[-1]
    if node.kind != "simple" or node.redirects or pipeline.negated:
        return False
    if all(is_assignment(word) for word in node.words):
        return not any(part.kind == OUTPUT for word in node.words for part in word.parts)
    return node.words[0] in _CANNOT_FAIL


def chain_proofs(pipelines: Sequence[Pipeline]) -> list[int]:
    """What the status of `a && b || c` proves about each of its pipelines."""
    reached, proofs, later = [], [], BOTH
    always = True
    for pipeline in pipelines:
        reached.append(always and pipeline.joined_by != "||")
        always = reached[-1] and cannot_fail(pipeline)
    for pipeline, surely_runs in zip(reversed(pipelines), reversed(reached)):
        link = SUCCESS if pipeline.joined_by == "&&" else FAILURE
        proofs.append(later if surely_runs else later & link)
        later &= 0 if link == FAILURE and cannot_fail(pipeline) else link
    return proofs[::-1]
