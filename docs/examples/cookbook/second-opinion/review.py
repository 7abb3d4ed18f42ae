import hashlib
import subprocess

QUESTION = "List the security holes that this diff adds. If there are none, say only CLEAN.\n\n"


def diff(event, ctx):
    changes = subprocess.run(["git", "diff", "HEAD"], cwd=ctx.root, capture_output=True).stdout
    digest = hashlib.sha256(changes).hexdigest()
    if not changes or digest == ctx.state["reviewed"]:
        return None
    verdict = ctx.model(QUESTION + changes.decode(errors="replace")).strip()
    ctx.state["reviewed"] = digest
    return None if verdict == "CLEAN" else {"continue": f"A review found this:\n{verdict}"}
