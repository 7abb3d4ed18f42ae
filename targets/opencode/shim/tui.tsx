/** @jsxImportSource @opentui/solid */
// The terminal's side: the status line in both versions, and notices in 2.x.
import { createEffect, createSignal, Show } from "solid-js"
import { channel, chosen, connect, loadSettings } from "../../packs/settings.ts"

const settings = loadSettings()
const hasStatus = settings.uses.includes("status")

/** A component that shows `ask(session)`, and a function that has it ask again soon. */
function statusLine(ask) {
  const [beat, setBeat] = createSignal(0)
  let timer
  const refresh = () => (timer ??= setTimeout(() => ((timer = undefined), setBeat(beat() + 1)), 150))
  function Line(props) {
    const [text, setText] = createSignal("")
    createEffect(() => {
      beat()
      const session = props.session ?? ""
      // Outside a session the user's runtime cannot tell whether the project's shows the same.
      if (!session && settings.scope === "user") return setText("")
      ask(session).then(({ text }) => (props.session ?? "") === session && setText(text ?? ""), () => {})
    })
    return (
      <box flexShrink={0}>
        <Show when={text()}>
          <text fg={props.color}>{text()}</text>
        </Show>
      </box>
    )
  }
  return { Line, refresh }
}

export default {
  id: settings.id,

  // 1.x has no channel to the server plugin, so the terminal asks a runtime of its own.
  async tui(api, options) {
    if (!hasStatus) return
    const client = connect(settings)
    const { packs } = chosen(settings, options?.modes)
    const { Line, refresh } = statusLine((id) => {
      const root = api.state.session.get(id)?.parentID ?? id
      const diffs = api.state.session.diff(root) ?? []
      const total = (key) => diffs.reduce((sum, diff) => sum + diff[key], 0)
      const facts = { lines_added: total("additions"), lines_removed: total("deletions") }
      return client.send({ hook: "status", version: 1, cwd: api.state.path.directory || process.cwd(), session: root, root, agent: "", facts, packs })
    })
    for (const type of ["message.updated", "session.idle", "session.diff"]) api.event.on(type, refresh)
    api.lifecycle.onDispose(() => client.close())
    const session = () => api.route.current.params?.sessionID
    api.slots.register({ slots: { app_bottom: () => <box paddingLeft={2}><Line session={session()} color={api.theme.current.textMuted} /></box> } })
  },

  setup(ctx) {
    const server = ctx.client.rpc(channel(settings))
    const { Line, refresh } = statusLine((sessionID) =>
      server.status({ sessionID: sessionID && ctx.data.session.root(sessionID) }, { location: ctx.data.session.get(sessionID)?.location ?? ctx.location }),
    )
    const isOpen = (sessionID) => ctx.data.session.root(ctx.ui.router.current().sessionID ?? "") === sessionID
    const stops = [
      server.events.on("changed", refresh),
      server.events.on("notice", ({ data }) => isOpen(data.sessionID) && ctx.ui.toast.show({ message: data.text })),
    ]
    if (hasStatus) ctx.ui.slot({ append: "prompt.footer.status", render: () => <Line session={ctx.ui.router.current().sessionID} color={ctx.theme.text.muted} /> })
    return () => stops.forEach((stop) => stop())
  },
}
