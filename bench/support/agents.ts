import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { tempFolder } from '../../test/support/folders.ts';

export interface Turn {
  name: string;
  /** Counted from 1 in each process. */
  n: number;
  pid: number;
  cwd: string;
  prompt: string;
  reply: string;
  /** When the whole prompt had arrived, by `now`. */
  began: number;
  /** Just before the last byte was written. */
  ended: number;
}

interface Habits {
  /** Whom it hands off to, for the first `turns` turns of its process. Otherwise it ends with `[DONE]`. */
  next?: string;
  turns?: number;
  /** How long a turn takes, and in how many pieces its reply is streamed. */
  ms?: number;
  pieces?: number;
  characters?: number;
}

export const SHELL_AGENT = { type: 'claude', command: [join(import.meta.dirname, 'agent.sh')] };

/** Scripted agents: `config` goes under `agents` in a config, and `turns` fills as they finish turns. */
export async function startAgents(t, habits: Record<string, Habits>) {
  const socket = join(tempFolder(), 'agents.sock');
  const turns: Turn[] = [];
  const server = createServer((connection) => {
    createInterface({ input: connection })
      .on('line', (line) => server.emit('turn', turns.push(JSON.parse(line))))
      .on('error', () => {});
  });
  await once(server.listen(socket), 'listening');
  t.onTestFinished(() => void server.close());
  const command = [process.execPath, join(import.meta.dirname, 'agent.cjs')];
  const entries = Object.entries(habits).map(([name, own]) => {
    return [name, { type: 'claude', command, env: { BENCH_AGENT: JSON.stringify({ name, socket, ...own }) } }];
  });
  return {
    config: Object.fromEntries(entries),
    turns,
    /** Waits until this many turns have finished in all, and returns the last of them. */
    async finished(count: number) {
      while (turns.length < count) await once(server, 'turn', { signal: AbortSignal.timeout(60_000) });
      return turns[count - 1];
    },
  };
}

/** The times from a turn's last byte to the next prompt in its room. Each process's first turn, with its start, is left out. */
export function gapsOf(finished: Turn[]) {
  const turns = finished.toSorted((a, b) => a.began - b.began);
  return turns
    .filter(({ n }) => n > 1)
    .map(({ cwd, began }) => began - turns.findLast((turn) => turn.cwd === cwd && turn.began < began).ended);
}
