// For live tests only. RPC mode marks neither the end of a command nor of a continued turn.
import { settled, wrap } from "../extension/host.ts"

export default function (api) {
  let running = 0
  api.on("session_start", (event, ctx) =>
    wrap("prompt", async (prompt, session) => {
      running++
      await prompt()
        .then(() => settled(session))
        .finally(() => running--)
      if (!running) ctx.ui.setStatus("packs-test-idle", "idle")
    }),
  )
}
