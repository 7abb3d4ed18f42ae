"""One script for several of Claude Code's hooks. It knows that protocol and nothing of packs."""

import json
import os
import sys

given = json.load(sys.stdin)
event, tool = given["hook_event_name"], given.get("tool_name")
call = given.get("tool_input", {})
file = os.path.relpath(call.get("file_path", "/"), os.environ["CLAUDE_PROJECT_DIR"])


def answer(**fields):
    print(json.dumps({"hookSpecificOutput": {"hookEventName": event, **fields}}))


if event == "SessionStart":
    print(f"Customs opened at {given['source']}.")
elif event == "UserPromptSubmit" and "contraband" in given["prompt"]:
    print(json.dumps({"decision": "block", "reason": "No talk of contraband."}))
elif event == "UserPromptSubmit":
    answer(additionalContext=f"Customs heard {len(given['prompt'])} letters.")
elif event == "PreToolUse" and call.get("command") == "land brandy":
    print(f"{tool} may not land brandy.", file=sys.stderr)
    sys.exit(2)
elif event == "PreToolUse" and call.get("command") == "land silk":
    answer(permissionDecision="ask", permissionDecisionReason="Silk needs a licence.")
elif event == "PreToolUse" and call.get("command") == "land tea":
    answer(updatedInput={**call, "command": "land tea --duty-paid"})
elif event == "PreToolUse" and (tool, file) == ("Edit", "ledger.txt"):
    reason = f"The ledger keeps {call['old_string']}, not {call['new_string']}."
    answer(permissionDecision="deny", permissionDecisionReason=reason)
elif event == "PostToolUse" and tool == "Bash":
    answer(additionalContext=f"Customs noted {given['tool_response']['stdout'].strip()}.")
elif event == "PostToolUseFailure":
    answer(additionalContext=f"Customs saw {call['command']} fail.")
elif event == "Stop" and not given["stop_hook_active"]:
    with open(given["transcript_path"], encoding="utf-8") as transcript:
        if "Nothing to declare" in given["last_assistant_message"] and transcript.read():
            print(json.dumps({"decision": "block", "reason": "Sign the form first."}))
