// The line client: keeps one Python child alive and trades JSON lines with it.
// It decides nothing. A rejected `send` means that the runtime gave no answer, and says why.
import { spawn } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { homedir } from "node:os"
import { join } from "node:path"

const DEADLINE_MS = 10_000
const CLOSE_MS = 2_500

// The launcher records the real interpreter, because a version manager's shim is slow to start.
function interpreters() {
  const base = process.env.XDG_STATE_HOME || join(homedir(), ".local", "state")
  const usual = process.platform === "win32" ? ["py", "python"] : ["python3", "python"]
  try {
    const remembered = readFileSync(join(base, "packs", "python"), "utf8").trim()
    return existsSync(remembered) ? [remembered, ...usual] : usual
  } catch {
    return usual
  }
}

function explain(cause) {
  return `packs could not check this call: ${cause}. Install Python 3.9 or later as python3, or run \`packs doctor\`.`
}

/** `guarded` is the rendered table of tools that a guard could match; `agent` may be empty. */
export function isGuarded(guarded, tool, agent) {
  const where = guarded[tool]
  return Array.isArray(where) ? where.includes(agent) : Boolean(where)
}

export class Client {
  child = null
  lastId = 0
  candidate = 0

  constructor(launcher, target, cwd) {
    this.args = ["-I", "-S", launcher, "--serve", target]
    this.cwd = cwd
  }

  /** `model({prompt, max_tokens})` answers a side call with `{text, truncated}`. */
  async send(message, model) {
    let retried = false
    for (;;) {
      const child = this.child ?? this.start()
      try {
        return await this.exchange(child, message, model)
      } catch (error) {
        // A child that died before it began slow work is replaced, and asked once more.
        const nextInterpreter = !child.spoke && this.candidate !== child.candidate
        const safe = error.died && !retried && !error.started
        if (!nextInterpreter && !safe) throw new Error(explain(error.message))
        retried ||= !nextInterpreter
      }
    }
  }

  exchange(child, message, model) {
    return new Promise((resolve, reject) => {
      const id = ++this.lastId
      const call = { resolve, reject, model, timer: null, started: false }
      call.wait = (ms) => {
        clearTimeout(call.timer)
        call.timer = setTimeout(() => {
          child.calls.delete(id)
          reject(new Error("the runtime did not answer in time"))
          child.process.kill("SIGKILL")
        }, ms)
      }
      child.calls.set(id, call)
      call.wait(DEADLINE_MS)
      child.process.stdin.write(JSON.stringify({ id, message }) + "\n")
    })
  }

  start() {
    const names = interpreters()
    const candidate = Math.min(this.candidate, names.length - 1)
    const child = { calls: new Map(), candidate, spoke: false, errors: "" }
    child.process = spawn(names[candidate], this.args, { cwd: this.cwd, windowsHide: true })
    this.child = child
    this.candidate = candidate
    let pending = ""
    child.process.stdout.setEncoding("utf8").on("data", (text) => {
      const lines = text.split("\n")
      lines[0] = pending + lines[0]
      pending = lines.pop()
      for (const line of lines) this.receive(child, line)
    })
    child.process.stderr.setEncoding("utf8").on("data", (text) => {
      child.errors = (child.errors + text).slice(-2000)
    })
    child.process.stdin.on("error", () => {})
    child.ended = new Promise((resolve) => {
      const end = (cause) => {
        if (this.child === child) {
          this.child = null
          if (!child.spoke && candidate + 1 < names.length) this.candidate = candidate + 1
          else if (!child.spoke) this.candidate = child.candidate = 0
        }
        for (const call of child.calls.values()) {
          clearTimeout(call.timer)
          call.reject(Object.assign(new Error(cause), { died: child.spoke, started: call.started }))
        }
        child.calls.clear()
        resolve()
      }
      child.process.on("error", (error) => end(`Python did not start (${error.code ?? error.message})`))
      child.process.on("close", (code, signal) => {
        end(`the runtime stopped (${child.errors.trim().split("\n").pop() || signal || `exit ${code}`})`)
      })
    })
    return child
  }

  receive(child, line) {
    let note
    try {
      note = JSON.parse(line)
    } catch {
      return // an interpreter's wrapper script may print before the launcher takes over
    }
    child.spoke = true
    const call = child.calls.get(note.id)
    if (!call) return
    if ("wait" in note) {
      call.started = true
      call.wait(note.wait * 1000 + DEADLINE_MS)
    } else if ("model" in note) {
      call.started = true
      this.sideCall(child, call, note)
    } else {
      clearTimeout(call.timer)
      child.calls.delete(note.id)
      if ("error" in note) call.reject(new Error(note.error))
      else call.resolve(note.reply)
    }
  }

  async sideCall(child, call, note) {
    let result = { unavailable: true }
    try {
      if (call.model) result = await call.model(note.model)
    } catch (error) {
      result = { error: String(error?.message ?? error) }
    }
    child.process.stdin.write(JSON.stringify({ call: note.call, result }) + "\n")
  }

  /** Lets the child finish its background work. */
  async close() {
    const child = this.child
    if (!child) return
    child.process.stdin.end()
    let timer
    await Promise.race([child.ended, new Promise((resolve) => (timer = setTimeout(resolve, CLOSE_MS)))])
    clearTimeout(timer)
  }
}
