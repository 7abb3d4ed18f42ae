// An exported package has no native files, so its plugin registers skills and agents as well.
import { readFileSync } from "node:fs"
import { delimiter, join } from "node:path"
import { chosen, loadSettings } from "./settings.ts"
import { server } from "./v1.ts"
import { setup } from "./v2.ts"

const whole = loadSettings()
const bin = join(whole.root, "bin")
const withBin = (path = process.env.PATH) => `${bin}${delimiter}${path}`

/** The hooks of 1.x for these packs, to be composed with a plugin's own. */
export function hooks(input, modes) {
  const settings = chosen(whole, modes)
  const own = server(settings, input)
  return {
    ...own,
    async config(config) {
      for (const [name, { pack, ...agent }] of Object.entries(settings.crew)) (config.agent ??= {})[name] ??= agent
      const folders = Object.values(settings.skills).map(({ folder }) => join(settings.root, folder))
      config.skills = { ...config.skills, paths: [...(config.skills?.paths ?? []), ...folders] }
      await own.config(config)
    },
    async "shell.env"(call, output) {
      await own["shell.env"](call, output)
      output.env.PATH = withBin(output.env.PATH)
    },
  }
}

async function setupPackage(settings, ctx) {
  await ctx.agent.transform((agents) => {
    for (const [name, { prompt, description, mode, model }] of Object.entries(settings.crew)) {
      const [providerID, ...id] = model?.split("/") ?? []
      agents.update(name, (agent) =>
        Object.assign(
          agent,
          { system: prompt, description, mode },
          model && { model: { providerID, id: id.join("/") } },
        ),
      )
    }
  })
  await ctx.skill.transform((skills) => {
    for (const [name, { folder, description }] of Object.entries(settings.skills)) {
      const path = join(settings.root, folder, "SKILL.md")
      const content = readFileSync(path, "utf8").replace(/^\uFEFF?---[\s\S]*?\n---.*\r?\n/, "")
      skills.add({ id: name, name, description, path, content, autoinvoke: !settings.hidden.includes(name) })
    }
  })
  await ctx.shell.hook("create.before", ({ env }) => {
    env.PATH = withBin(env.PATH)
  })
  return setup(settings, ctx)
}

/** With no pack named, the `modes` option chooses, and all packs are on by default. */
export function plugin(pack) {
  return {
    id: pack ? `${whole.id}-${pack}` : whole.id,
    server: async (input, options) => hooks(input, pack ?? options?.modes),
    setup: async (ctx) => (ctx.session ? setupPackage(chosen(whole, pack ?? ctx.options?.modes), ctx) : undefined),
  }
}
