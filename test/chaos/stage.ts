import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { installFakeClis } from '../support/fake-clis.ts';
import { tempFolder } from '../support/folders.ts';
import { Machine } from '../support/program.ts';
import { PLATFORMS } from '../support/world.ts';
import { Clocks } from './clocks.ts';
import { copyBuild } from './sabotage.js';

/** All but `reader` may write. */
export const AGENTS = {
  claude: { type: 'claude', access: 'edit' },
  codex: { type: 'codex', access: 'edit' },
  reader: { type: 'claude', access: 'read-only' },
};

/** Speaks only at the end, to leave a question open. */
export const ASKER = 'asker';

export type Stage = Awaited<ReturnType<typeof setStage>>;

/** Both fake platforms, the fake CLIs, and a machine on which a copy of the build can be started again and again. */
export async function setStage(guard?: string) {
  const dist = copyBuild(tempFolder(), guard);
  const clocks = new Clocks();
  const chats = await Promise.all(PLATFORMS.map(({ startFake }) => startFake({ clock: clocks.outside })));
  const clis = installFakeClis(tempFolder());
  const agents = Object.entries({ ...AGENTS, [ASKER]: AGENTS.claude }).map(([name, agent]) => [
    name,
    { ...agent, timeout: '6s', env: { FAKE_NAME: name } },
  ]);
  const machine = new Machine({
    path: [clis.path],
    env: Object.assign({}, ...chats.map(({ env }) => env)),
    config: JSON.stringify({
      allow: chats.flatMap(({ people }) => [people.dana.id, people.lee.id]),
      agents: Object.fromEntries(agents),
      room: { mode: 'directed' },
    }),
  });
  let log = '';

  /** With `tripwire`, the bot kills itself at that store write. */
  function start(tripwire?: { write: number; after: boolean }) {
    const files = tripwire ? ['clock.js', 'tripwire.js'] : ['clock.js'];
    const preload = files.flatMap((file) => ['--import', new URL(file, import.meta.url).href]);
    const child = spawn(process.execPath, [...preload, join(dist, 'cli/main.js'), 'start'], {
      cwd: machine.cwd,
      env: { ...machine.env, TRIPWIRE: JSON.stringify(tripwire), CLOCK_SHIFTS: clocks.file },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    const from = log.length;
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (text) => (log += text));
    const life = {
      child,
      /** The exit code, or the name of the signal. */
      end: undefined as number | string | undefined,
      exited: new Promise((resolve) => child.on('close', (code, signal) => resolve((life.end = code ?? signal)))),
      output: () => log.slice(from),
      ready: () => life.output().includes('Roomful is ready'),
    };
    return life;
  }

  return { chats, clocks, clis, machine, start, log: () => log };
}
