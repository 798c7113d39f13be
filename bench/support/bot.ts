import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { ApiClient, socketTransport } from '../../src/web/client.ts';
import { socketPath } from '../../src/web/socket-path.ts';
import { startFakeSlack } from '../../test/support/fake-slack/fake-slack.ts';
import { MAIN, Machine } from '../../test/support/program.ts';
import { toolsFolder } from '../../test/support/repository.ts';
import { now } from './figures.ts';

const { BENCH_PROFILE } = process.env;
const NODE_FLAGS = ['--expose-gc', '--require', join(import.meta.dirname, 'probe.cjs')];
const PROFILING = BENCH_PROFILE ? ['--cpu-prof', '--cpu-prof-dir', resolve(BENCH_PROFILE)] : [];
/** One person writes all that a measure needs, far faster than the default allows. */
const FLOOD = { messages: 100_000 };

/**
 * Sizes are in MB: `held` is V8's whole heap, and `code` and `data` are what a full collection leaves. Times are in ms:
 * `cpuAfter` includes that collection, and `stall`, the event loop's longest since the last reading, needs `BENCH_STALLS`.
 */
type Vitals = Record<
  'rss' | 'held' | 'code' | 'data' | 'cpu' | 'cpuAfter' | 'stall' | 'descriptors' | 'timers' | 'children',
  number
>;

interface Options {
  /** Default: a new fake Slack. */
  chat?;
  /** Config keys, beside an `allow` that admits Dana. */
  config: { limits?: object; [key: string]: unknown };
  env?: Record<string, string>;
}

/** A home folder and a fake chat service, on which `start` runs the built program. All ends with the test. */
export async function setUp(t, { chat, config, env }: Options) {
  chat ??= await startFakeSlack();
  t.onTestFinished(() => chat.close());
  const machine = new Machine({
    // The scripted agents report through a socket outside their folder.
    config: JSON.stringify({
      allow: [chat.people.dana.id],
      sandbox: false,
      ...config,
      limits: { ...FLOOD, ...config.limits },
    }),
    env: { ...chat.env, ...env },
    path: [toolsFolder()],
  });
  return {
    chat,
    machine,
    start: () => launch(t, [...PROFILING, MAIN, 'start'], machine.env),
    /** The control API, once it has started. */
    api: new ApiClient(socketTransport(socketPath(machine.home))),
    /** Dana writes in a channel. */
    say: (channel: string, text: string) => chat.say(chat.people.dana, channel, text),
  };
}

export async function startBot(t, options: Options) {
  const site = await setUp(t, options);
  return { ...site, ...(await site.start()) };
}

export function startWorker(t, name: string, config: object) {
  const { env } = new Machine({ config: JSON.stringify({ sandbox: false, ...config }), path: [toolsFolder()] });
  return launch(t, [...PROFILING, MAIN, 'worker', '--name', name], env);
}

export function startBaseline(t, slack) {
  return launch(t, [join(import.meta.dirname, 'echo-bot.js')], slack.env);
}

/** Resolves once the program says that it is ready. An error in its log fails the measure. */
async function launch(t, args: string[], env: Record<string, string>) {
  const began = now();
  const child = spawn(process.execPath, [...NODE_FLAGS, ...args], { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(child, 'close');
  const errors: string[] = [];
  const hear = (line: string) => {
    if (line.includes(' is ready')) child.emit('ready');
    if (/"level":"(?:error|fatal)"/.test(line)) errors.push(line);
  };
  createInterface({ input: child.stdout }).on('line', hear);
  createInterface({ input: child.stderr }).on('line', (line) => {
    if (line.startsWith('vitals ')) child.emit('vitals', JSON.parse(line.slice('vitals '.length)));
    else errors.push(line);
  });
  const died = exited.then(() => Promise.reject(new Error(`The program exited:\n${errors.join('\n')}`)));
  const next = async (event: string) => (await Promise.race([once(child, event), died]))[0];
  const stop = async () => {
    child.kill();
    await exited;
    if (errors.length > 0) throw new Error(`The program logged errors:\n${errors.splice(0).slice(0, 5).join('\n')}`);
  };
  t.onTestFinished(stop);
  await next('ready');
  return {
    pid: child.pid,
    startMs: now() - began,
    stop,
    vitals: (): Promise<Vitals> => {
      child.kill('SIGURG');
      return next('vitals');
    },
  };
}
