import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { findExecutable } from '../../src/agents/launch/launch.ts';
import { type CliProbe, processProbe } from '../../src/agents/probe.ts';
import type { ChecklistItem } from '../../src/router/model/agent.ts';

/** One thing that a fake does in a turn. */
export type Step =
  /** Says this, three characters at a time, so that markers are split. */
  | string
  /** Only Codex's messages have a phase. */
  | { say: string; repeat?: number; phase?: 'commentary' | 'final_answer' }
  /** Announces a command that needs no permission. */
  | { tool: string }
  /** Sends the whole checklist. Not for fake-exec. */
  | { checklist: ChecklistItem[] }
  /** Asks to run a command, as far as its flags make the real CLI ask. If allowed, it makes the file `creates`. */
  | ({ command: string; creates?: string } & Withdrawable)
  /** Asks to write a file, and writes it if allowed. */
  | { edit: string; content: string }
  /** Asks to read a file. Only fake-acp does that. */
  | { read: string }
  /** Asks to call a tool of an MCP server. */
  | ({ mcp: { server: string; tool: string; input: object } } & Withdrawable)
  /** Asks for the approval of a plan. Not for Codex or Gemini, nor for Claude if it is read-only. */
  | ({ plan: string } & Withdrawable)
  /** Asks questions. Not for Gemini. With `async`, Codex does not wait. */
  | ({ ask: { text: string; choices?: string[]; multiple?: boolean }[]; async?: boolean } & Withdrawable)
  /** Passes on an elicitation, from the MCP server `tickets` or, in ACP, from the agent itself. */
  | ({ form: { message: string; mode?: string; requestedSchema?: object; url?: string } } & Withdrawable)
  /** Sends any request of the fake's protocol, and waits for the answer unless it is `async`. */
  | ({ request: string; params?: object; async?: boolean } & Withdrawable)
  /** Reports this item as begun and completed. Only Codex does that. */
  | { item: object }
  /** Sends this as a session update, now or when the turn is cancelled. Only fake-acp does that. */
  | { update: object; onCancel?: true }
  /** Waits for `release(gate)`. */
  | { gate: string }
  /** Stays silent until it is cancelled. */
  | { hang: true }
  /** From here on, takes no notice of a cancel, of SIGTERM or of its input closing. */
  | { ignoreCancel: true }
  /** Starts a process that ignores SIGTERM and holds stdout open, in its own process group if `detached`. */
  | { spawn: 'child' | 'detached' }
  /** Once the turn has ended and this gate is open, starts a turn of its own. */
  | { goOnAfter: string }
  /** As the last step: starts a turn of its own, in the same write as the end of this one. */
  | { goOnAtOnce: true }
  /** Prints a banner, an unknown event and a retry notice. */
  | { noise: true }
  /** Prints this many characters: as one line, unless told otherwise. */
  | { flood: number; as?: 'line' | 'lines' | 'text' | 'tools' | 'requests' | 'stderr' }
  /** From here on, prints one byte at a time. */
  | { trickle: true }
  /** Prints this on stderr and exits with code 1. */
  | { crash: string }
  /** Ends the turn as the real CLI does after this answer from its API. `resetsAt` is in epoch milliseconds. */
  | { fail: '401' | '429' | 'quota' | 'context' | '400'; resetsAt?: number }
  /** Ends the turn as the real CLI does when the reply is cut off. Codex has no limit on steps. */
  | { cut: 'length' | 'steps' | 'filter' }
  /** Gives up the message that it was writing, as when a stream breaks and is asked for again. */
  | { restart: true };

/** If it has no answer when this gate opens, the CLI withdraws its request and goes on. */
interface Withdrawable {
  withdrawAt?: string;
}

export interface Prompt {
  text: string;
  /** In base64. */
  images: string[];
  /** Absent for fake-exec. */
  session?: string;
  /** The earlier prompts that the session still holds. */
  history: string[];
  pid: number;
}

export interface FakeLaunch {
  argv: string[];
  env: Record<string, string>;
  cwd: string;
  pid: number;
}

const EXECUTABLES = { claude: 'claude', codex: 'codex', gemini: 'acp', 'fake-acp': 'acp', 'fake-exec': 'exec' };

/**
 * Puts executables that speak the real CLIs' protocols into `folder`. A fake's name is its executable's, or the value
 * of FAKE_NAME. Each finished turn uses 200 input, 800 cached and 10 output tokens, which Claude prices at $0.01.
 */
export function installFakeClis(
  folder: string,
  versions: Record<string, string> = { claude: '2.1.358 (Claude Code)' },
) {
  const bin = join(folder, 'bin');
  const state = join(folder, 'fakes');
  mkdirSync(bin, { recursive: true });
  mkdirSync(join(state, 'gates'), { recursive: true });
  symlinkSync(process.execPath, join(bin, 'node'));
  for (const [executable, protocol] of Object.entries(EXECUTABLES)) {
    const module = join(import.meta.dirname, `fake-cli/${protocol}.cjs`);
    const code = `globalThis.fake = ${JSON.stringify({ executable, state })};\nrequire(${JSON.stringify(module)});\n`;
    const script = join(folder, `${executable}.cjs`);
    writeFileSync(script, code);
    // The built program asks for the version, and a shell says it much sooner.
    const version = `[ "$*" = --version ] && echo '${versions[executable] ?? ''}' && exit`;
    const text = `#!/bin/sh\n${version}\nunset PWD\nexec '${process.execPath}' '${script}' "$@"\n`;
    writeFileSync(join(bin, executable), text, { mode: 0o755 });
  }

  const fileOf = (name: string, file: string) => {
    for (const script of ['turns', 'descriptions']) mkdirSync(join(state, name, script), { recursive: true });
    return join(state, name, file);
  };
  const read = (name: string, list: string) => {
    const file = fileOf(name, `${list}.jsonl`);
    const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line));
  };
  let scripted = 0;
  const queue = (name: string, script: string, turns: (Step | Step[])[]) => {
    for (const turn of turns) {
      writeFileSync(fileOf(name, 'next'), JSON.stringify([turn].flat()));
      renameSync(fileOf(name, 'next'), fileOf(name, `${script}/${String(++scripted).padStart(6, '0')}`));
    }
  };

  /** The executable's name, if the agent is one of these fakes and is logged in. */
  const readyFake = (agent, { env }) => {
    const path = findExecutable(agent, env);
    const isLoggedOut = existsSync(join(state, agent.env.FAKE_NAME ?? basename(path), 'logged-out'));
    return dirname(path) === bin && !isLoggedOut ? basename(path) : undefined;
  };
  const probe: CliProbe = {
    async version(agent, options) {
      const executable = readyFake(agent, options);
      return executable ? versions[executable]?.split(' ')[0] : processProbe.version(agent, options);
    },
    login: async (agent, options) => (readyFake(agent, options) ? 'logged-in' : processProbe.login(agent, options)),
  };

  return {
    /** A value for PATH that holds the fakes and `node`, and nothing else. */
    path: bin,
    /** Answers for a fake that is logged in, without starting it. Any other CLI is asked. */
    probe,
    /** Queues the fake's next turns, whichever process takes them. A turn that is not scripted answers "ok". */
    script: (name: string, ...turns: (Step | Step[])[]) => queue(name, 'turns', turns),
    /** Queues the turns that are asked for a commit's text. One that is not scripted answers as `describing.cjs` says. */
    scriptDescribing: (name: string, ...turns: (Step | Step[])[]) => queue(name, 'descriptions', turns),
    /** How many scripted turns have not begun. */
    unplayed: (name: string) => readdirSync(fileOf(name, 'turns')).length,
    /** What reached the model, but for `describingPrompts`. */
    prompts: (name: string): Prompt[] => read(name, 'prompts'),
    describingPrompts: (name: string): Prompt[] => read(name, 'describingPrompts'),
    /** What Claude or Codex was sent in mid-turn. */
    midTurnMessages: (name: string): string[] => read(name, 'midTurnMessages'),
    /** Every process, including those of a login check, but for `--version`. */
    launches: (name: string): FakeLaunch[] => read(name, 'launches'),
    /** How each `command`, `edit`, `mcp` and `plan` step ended. Only Claude is told a reason. */
    decisions: (name: string): { subject: string; allowed: boolean; reason?: string }[] => read(name, 'decisions'),
    /** What each `ask`, `form` and `request` step got. That of `ask` is a text for each question, or Claude's refusal. */
    answers: (name: string): unknown[] => read(name, 'answers'),
    /** The pids of `spawn` steps. */
    descendants: (name: string): number[] => read(name, 'descendants'),
    /** Opens a gate for good. */
    release: (gate: string) => writeFileSync(join(state, 'gates', gate), ''),
    logOut: (name: string) => writeFileSync(fileOf(name, 'logged-out'), ''),
    logIn: (name: string) => rmSync(fileOf(name, 'logged-out'), { force: true }),
    /** Deletes the sessions that the fakes have saved under this HOME. */
    forgetSessions: (home: string) => rmSync(join(home, '.fake-sessions'), { recursive: true, force: true }),
    uninstall: (...executables: (keyof typeof EXECUTABLES)[]) => {
      for (const executable of executables) rmSync(join(bin, executable));
    },
  };
}

export type FakeClis = ReturnType<typeof installFakeClis>;

/** A zombie counts as ended: in a container, nothing may ever collect it. */
export function isRunning(pid: number) {
  try {
    if (process.platform !== 'linux') return process.kill(pid, 0);
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
