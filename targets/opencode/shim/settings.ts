// What the render wrote down for the plugin, and where its runtime is.
import { createHash } from "node:crypto"
import { readFileSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, join } from "node:path"
import { fileURLToPath } from "node:url"
import { Client } from "./client.ts"

const here = dirname(fileURLToPath(import.meta.url))

export function loadSettings(folder = here) {
  const settings = JSON.parse(readFileSync(join(folder, "settings.json"), "utf8"))
  const root = settings.scope === "user" ? homedir() : join(folder, settings.root)
  // 2.x drops a plugin whose id it has seen, and the user's render and nested projects all load.
  const id = `packs-${settings.scope}-${createHash("sha1").update(folder).digest("hex").slice(0, 6)}`
  return { ...settings, root, id, commands: new Map(Object.entries(settings.commands)) }
}

export function connect(settings) {
  const store = join(settings.root, settings.store)
  return new Client(join(store, "run.py"), "opencode", dirname(store))
}

/** How the server plugin of 2.x talks to its terminal module. */
export function channel(settings) {
  const object = { type: "object" }
  return {
    id: settings.id,
    methods: { status: { input: object, output: object } },
    events: { notice: { schema: object }, changed: { schema: object } },
  }
}
