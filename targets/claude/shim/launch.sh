# Written by `packs render`. Finds Python and hands over to the runtime.
store=__STORE__
export PACKS_PLUGIN=__PLUGIN__
cause="$store/run.py is missing. Run \`packs render\`"
if [ -f "$store/run.py" ]; then
  # The launcher records the real interpreter, because a version manager's shim is slow to start.
  python=
  { IFS= read -r python <"${XDG_STATE_HOME:-$HOME/.local/state}/packs/python"; } 2>/dev/null
  # On Windows python3 is often a stub that opens the Store.
  [ "$OS" = Windows_NT ] && usual="py python python3" || usual="python3 python"
  for python in "$python" $usual; do
    command -v "$python" >/dev/null && exec "$python" -I -S "$store/run.py" "$@"
  done
  cause="Python did not start. Install Python 3.9 or later as python3, or run \`packs doctor\`"
fi
printf '%s\n' "packs could not check this: $cause." >&2
exit 1
