// For live tests only. RPC mode marks neither the end of a command nor of a continued turn.
import { hostLibrary, settled } from "../extension/host.ts"

export default function (api) {
  api.on("session_start", async (event, ctx) => {
    const first = !globalThis.packsTestUi
    globalThis.packsTestUi = ctx.ui
    if (!first) return
    const { prototype } = (await hostLibrary()).AgentSession
    const prompt = prototype.prompt
    let running = 0
    prototype.prompt = async function (...args) {
      running++
      try {
        await prompt.apply(this, args)
        await settled(this)
      } finally {
        running--
      }
      if (!running) globalThis.packsTestUi.setStatus("packs-test-idle", "idle")
    }
  })
}
