// For the live tests of 1.x, which is idle before a rule can keep the turn going.
// Sends a toast titled "settled" once the packs have let a session stop.
export default {
  id: "packs-settled",
  server: async ({ client }) => ({
    async event({ event: { type, properties } }) {
      if (type !== "session.idle") return
      await new Promise((resolve) => setTimeout(resolve))
      const bridges = [...(globalThis[Symbol.for("packs.bridges")] ?? [])]
      const reasons = await Promise.all(bridges.map((bridge) => bridge.sessions.get(properties.sessionID)?.stopping))
      await Promise.all(bridges.flatMap((bridge) => [...bridge.busy]))
      if (reasons.some(Boolean)) return
      const body = { title: "settled", message: properties.sessionID, variant: "info" }
      // Under load the server may close an idle connection just as it is used again.
      await client.tui.showToast({ body }).catch(() => client.tui.showToast({ body }))
    },
  }),
}
