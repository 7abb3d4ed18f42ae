// The terminal's side: the status line in both versions, and notices in 2.x.
// There is no JSX, since the host does not compile it inside an installed package.
import { createElement, insert, setProp } from "@opentui/solid"
import { createEffect, createSignal } from "solid-js"
import { channel, chosen, connect, loadSettings } from "../../packs/settings.ts"

const settings = loadSettings()
const hasStatus = settings.uses.includes("status")

/** `draw` makes an element that shows `ask(session)`, and `refresh` has it ask again soon. */
function statusLine(ask) {
  const [beat, setBeat] = createSignal(0)
  let timer
  const refresh = () => {
    timer ??= setTimeout(() => {
      timer = undefined
      setBeat(beat() + 1)
    }, 150)
  }
  function draw(current, color, marginLeft = 0) {
    const [text, setText] = createSignal("")
    createEffect(() => {
      beat()
      const session = current()
      // Outside a session the user's runtime cannot tell whether the project's shows the same.
      if (!session && settings.scope === "user") return setText("")
      ask(session ?? "")
        .then((reply) => current() === session && setText(reply.text))
        .catch(() => {})
    })
    const line = createElement("text")
    createEffect(() => {
      const props = { fg: color(), visible: Boolean(text()), flexShrink: 0, marginLeft }
      for (const [name, value] of Object.entries(props)) setProp(line, name, value)
    })
    insert(line, text)
    return line
  }
  return { draw, refresh }
}

export default {
  id: settings.id,

  // 1.x has no channel to the server plugin, so the terminal asks a runtime of its own.
  async tui(api, options) {
    if (!hasStatus) return
    const client = connect(settings)
    const { packs } = chosen(settings, options?.modes)
    const { draw, refresh } = statusLine((id) => {
      const root = api.state.session.get(id)?.parentID ?? id
      const diffs = api.state.session.diff(root) ?? []
      const total = (key) => diffs.reduce((sum, diff) => sum + diff[key], 0)
      const facts = { lines_added: total("additions"), lines_removed: total("deletions") }
      return client.send({
        hook: "status",
        version: 1,
        cwd: api.state.path.directory || process.cwd(),
        session: root,
        root,
        agent: "",
        facts,
        packs,
      })
    })
    for (const type of ["message.updated", "session.idle", "session.diff"]) api.event.on(type, refresh)
    api.lifecycle.onDispose(() => client.close())
    const session = () => api.route.current.params?.sessionID
    const color = () => api.theme.current.textMuted
    api.slots.register({ slots: { app_bottom: () => draw(session, color, 2) } })
  },

  setup(ctx) {
    const server = ctx.client.rpc(channel(settings))
    const { draw, refresh } = statusLine((sessionID) =>
      server.status(
        { sessionID: sessionID && ctx.data.session.root(sessionID) },
        { location: ctx.data.session.get(sessionID)?.location ?? ctx.location },
      ),
    )
    const session = () => ctx.ui.router.current().sessionID
    const isOpen = (sessionID) => ctx.data.session.root(session() ?? "") === sessionID
    const stops = [
      server.events.on("changed", refresh),
      server.events.on("notice", ({ data }) => isOpen(data.sessionID) && ctx.ui.toast.show({ message: data.text })),
    ]
    const color = () => ctx.theme.text.muted
    if (hasStatus) ctx.ui.slot({ append: "prompt.footer.status", render: () => draw(session, color) })
    return () => stops.forEach((stop) => stop())
  },
}
