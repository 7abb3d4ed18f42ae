// Written by `packs render`. Answers the hooks' events from one long-lived Python child.
//
// The same events have hooks in settings.json, which the host runs inside `next`. While an event
// that was answered here passes through them, a variable tells them to return at once. After any
// fault the variable is clear, and they answer that event instead.
import * as client from "./client.js"
import config from "./config.js"

const agents = new Map() // a subagent's name, by its id
const callers = new Map() // a subagent's id, by the id of its tool call
const errors = new Map() // what replaces a failed call's output, by the call's id
let command = null // the reply to the command that is being run
let hostEnv = null

export function register(on) {
  const uses = (event) => event in config.events
  const tools = (event) => new RegExp(config.events[event] || ".")
  on("classic.SessionStart", classic).catch(handOver)
  if (uses("UserPromptSubmit")) on("classic.UserPromptSubmit", classic).catch(handOver)
  if (uses("SubagentStart")) on("classic.SubagentStart", classic).catch(handOver)
  if (uses("SubagentStop")) on("classic.SubagentStop", stop).catch(handOver)
  if (uses("Stop")) on("classic.Stop", stop).catch(handOver)
  if (uses("PermissionRequest")) on("classic.PermissionRequest", classic).catch(handOver)
  if (uses("PreToolUse")) on("classic.PreToolUse", { tool: tools("PreToolUse") }, beforeTool).catch(handOver)
  if (uses("PostToolUse")) {
    on("classic.PostToolUse", { tool_name: tools("PostToolUse") }, classic).catch(handOver)
    on("classic.PostToolUseFailure", { tool_name: tools("PostToolUse") }, classic).catch(handOver)
  }
  if (config.calls) on("tool.call", { tool: new RegExp(config.calls) }, aroundTool)
  if (config.exposed.length) on("tool.run", { tool: config.exposed }, runTool).catch(toolFailed)
  if (config.commands.length) on("command.run", { command: config.commands }, runCommand)
  if (config.mentions) on("prompt.mention", mention).catch(mentionFailed)
}

async function classic($, e, next) {
  const held = e.hook_event_name === "UserPromptSubmit" && command?.reply
  if (held) command = null
  const reply = held || (await ask($, e))
  if (reply.declined) return pass($, false, () => next(e))
  const result = merged(await pass($, true, () => next(e)), reply)
  // Replacing an error drops the context that came with it.
  if (reply.error) errors.set(e.tool_use_id, [reply.error, ...(result.additionalContext ?? [])].join("\n\n"))
  return result
}

// The host writes the transcript, which holds the usage, only as it runs the settings hooks.
async function stop($, e, next) {
  await ask($, { hook_event_name: "Ping" })
  const theirs = await pass($, true, () => next(e))
  const reply = await ask($, e)
  // At its exit the host kills the child, which may still have background work.
  if (e.hook_event_name === "Stop") $.session.waitUntil(ask($, { hook_event_name: "Flush" }).catch(() => {}))
  return merged(theirs, reply)
}

async function beforeTool($, e, next) {
  const message = await toolMessage($, "PreToolUse", e, callers.get(e.tool_use_id))
  const ours = (await ask($, message)).hookSpecificOutput ?? {}
  const { allow, ask: question, deny, ...rest } = await pass($, true, () => next(e))
  if (ours.updatedInput) rest.updatedInput = ours.updatedInput
  if (ours.additionalContext) rest.additionalContext = [...(rest.additionalContext ?? []), ours.additionalContext]
  const reason = (decision, theirs) =>
    ours.permissionDecision === decision ? [theirs, ours.permissionDecisionReason].filter(Boolean).join("\n") : theirs
  if (reason("deny", deny) !== undefined) return { ...rest, deny: reason("deny", deny) }
  if (reason("ask", question) !== undefined) return { ...rest, ask: reason("ask", question) }
  return allow ? { ...rest, allow } : rest
}

async function aroundTool($, e, next) {
  callers.set(e.tool_use_id, e.agentId)
  try {
    const result = await next(e)
    return errors.has(e.tool_use_id) ? { deny: errors.get(e.tool_use_id) } : result
  } finally {
    callers.delete(e.tool_use_id)
    errors.delete(e.tool_use_id)
  }
}

async function runTool($, e, next) {
  if (!(await ask($, { hook_event_name: "Ping" }).catch(() => null))) return next(e)
  const reply = await ask($, await toolMessage($, "ToolRun", e, e.agentId))
  if (reply.answer === undefined) return next(e)
  return reply.failed ? { deny: reply.answer } : { result: [{ type: "text", text: reply.answer }] }
}

// The tool may have begun its work, so the MCP server must not run it again.
function toolFailed($, e, next) {
  return next.called ? next(e) : { deny: explain(next.error) }
}

// Answered from here, a command shows as plain output, with no banner about a blocked prompt.
async function runCommand($, e, next) {
  const prompt = `/${e.command} ${e.args}`.trim()
  const reply = await ask($, { ...(await place($)), hook_event_name: "UserPromptSubmit", prompt })
  if (reply.decision === "block") return { text: reply.reason, isTextDisplayOnly: true, exitCode: reply.failed ? 1 : 0 }
  command = { reply }
  try {
    return await next(e)
  } finally {
    command = null
  }
}

async function mention($, e, next) {
  const reply = await ask($, { ...(await place($, e.agentId)), hook_event_name: "PromptMention", path: e.path })
  if (reply.reason) {
    $.ui.log(reply.reason)
    return { deny: reply.reason }
  }
  const result = await next(e)
  const context = reply.hookSpecificOutput?.additionalContext
  return context && !result.deny ? { ...result, context: [...(result.context ?? []), context] } : result
}

// No settings hook stands behind a mention.
function mentionFailed($, e, next) {
  if (next.called || !config.guardsReads) return next(e)
  $.ui.log(`@${e.mention} was not attached. ${explain(next.error)}`)
  return { deny: explain(next.error) }
}

function handOver($, e, next) {
  return next.called ? next(e) : pass($, false, () => next(e))
}

// Events run in parallel, and the variable is one for all. So it changes only while no event is
// passing through the settings hooks.
let passing = 0
let passingAnswered = false
const waiters = []
let marked = Promise.resolve()

async function pass($, answered, beneath) {
  while (passing && passingAnswered !== answered) await new Promise((resolve) => waiters.push(resolve))
  passingAnswered = answered
  if (passing++ === 0) marked = mark($, marked, answered ? hostEnv.CLAUDE_PID : undefined)
  try {
    await marked
    return await beneath()
  } finally {
    if (--passing === 0) {
      // Left set, it would silence the hooks if the host lost this mod. Only the next event waits.
      marked = $.env.set("PACKS_MOD", undefined).catch(() => {})
      for (const wake of waiters.splice(0)) wake()
    }
  }
}

async function mark($, cleared, value) {
  await cleared
  await $.env.set("PACKS_MOD", value)
}

async function ask($, message) {
  hostEnv ??= await handshake($)
  const reply = await client.send(pipes($), { ...message, mod: true })
  if (reply.systemMessage) $.ui.log(reply.systemMessage)
  return reply
}

// An organisation may forbid the variable. Unable to silence the hooks, the mod must not answer.
async function handshake($) {
  const env = await $.process.hookEnv()
  const { deny } = await $.env.set("PACKS_MOD", undefined)
  if (deny || !env.CLAUDE_PID) throw new Error(deny ?? "the host does not give its process id")
  return env
}

/** The settings hooks' result, with the runtime's reply in the same shape added. */
function merged(theirs, reply) {
  const { hookEventName, additionalContext, ...fields } = reply.hookSpecificOutput ?? {}
  const result = { ...theirs, ...fields }
  if (additionalContext) result.additionalContext = [...(theirs.additionalContext ?? []), additionalContext]
  if (reply.decision === "block") result.block = [theirs.block, reply.reason].filter(Boolean).join("\n")
  return result
}

async function toolMessage($, event, e, caller) {
  const { tool, tool_use_id, agentId, $shadowed, ...input } = e
  const call = { tool_name: tool, tool_use_id, tool_input: { ...input, ...$shadowed } }
  return { ...(await place($, caller)), hook_event_name: event, ...call }
}

async function place($, agentId) {
  const [session_id, cwd] = await Promise.all([$.session.id(), $.session.cwd()])
  if (!agentId) return { session_id, cwd }
  if (!agents.has(agentId)) for (const agent of await $.agent.list()) agents.set(agent.id, agent.type)
  if (!agents.get(agentId)) throw new Error("the host does not say which subagent this is")
  return { session_id, cwd, agent_id: agentId, agent_type: agents.get(agentId) }
}

function pipes($) {
  return {
    open: () =>
      $.process.open({
        argv: ["sh", `${$.plugin.root}/launch.sh`, "--serve", "claude"],
        env: { CLAUDE_PROJECT_DIR: hostEnv.CLAUDE_PROJECT_DIR },
        cwd: hostEnv.CLAUDE_PROJECT_DIR,
      }),
    send: (token, text) => $.process.send({ token, text }),
    read: (token) => $.process.read({ token }),
    kill: (token) => $.process.close({ token }),
    model: async ({ prompt, max_tokens }) => {
      const maxTokens = Math.min(max_tokens, 64_000)
      const result = await $.model.complete({ model: await $.session.model(), prompt, maxTokens })
      if (!result.isAnswered) return { error: [result.reason, result.status, result.error].filter(Boolean).join(" ") }
      // The host gives no stop reason, and may add room for thinking, so this errs towards "cut".
      return { text: result.text, truncated: result.usage.output_tokens >= maxTokens }
    },
  }
}

function explain(failure) {
  return `packs could not check this: ${failure?.message ?? "the mod timed out"}. Run \`packs doctor\`.`
}
