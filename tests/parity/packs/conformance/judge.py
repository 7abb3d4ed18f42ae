"""A hook in Claude Code's protocol: exit 2 refuses the call, with the reason on stderr."""

import json
import sys

if "rum" in json.load(sys.stdin)["tool_input"]["command"]:
    print("Customs found the rum.", file=sys.stderr)
    sys.exit(2)
