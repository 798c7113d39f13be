// The program of a plugin's thread.
import { setImmediate as breathe } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../base/errors.ts';
import type { PluginCall, PluginExports, ThreadRequest, ThreadResponse, ThrownError } from './protocol.ts';
import type { Plugin } from './types.ts';

const send = (report: ThreadResponse): void => parentPort?.postMessage(report);
const running = new Map<number, AbortController>();
let loading: Promise<Plugin> | undefined;

process.on('uncaughtException', (error) => send({ type: 'stray', fault: faultOf(error) }));

parentPort?.on('message', (order: ThreadRequest) => {
  const { id } = order;
  if (order.op === 'abort') {
    running.get(id)?.abort();
    running.delete(id);
    return send({ id, type: 'aborted' });
  }
  const over = new AbortController();
  running.set(id, over);
  carryOut(id, order, over.signal)
    .then((value) => send({ id, type: 'done', value }))
    .catch((error: unknown) => send({ id, type: 'threw', fault: faultOf(error) }))
    .finally(() => {
      running.delete(id);
      over.abort();
    });
});

async function carryOut(id: number, task: PluginCall, signal: AbortSignal): Promise<unknown> {
  const plugin = await (loading ??= load(workerData as string));
  if (task.op === 'load')
    return { types: Object.keys(plugin.drivers ?? {}), middleware: Boolean(plugin.middleware) } satisfies PluginExports;
  if (task.op === 'screen') {
    // The file may have changed since the start, and returning nothing would let the message pass.
    if (!plugin.middleware) throw new Error('It no longer has a middleware.');
    return plugin.middleware(task.message);
  }

  signal.throwIfAborted();
  const usage = (value: unknown): void => send({ id, type: 'usage', value });
  const reply = await plugin.drivers?.[task.type]?.({ ...task.turn, signal, usage });
  if (typeof reply !== 'object' || !reply?.[Symbol.asyncIterator]) return reply;
  for await (const value of reply) {
    send({ id, type: 'text', value });
    // A generator that never waits would keep the thread from hearing that the turn is over.
    await breathe();
    if (signal.aborted) break;
  }
  return '';
}

async function load(file: string): Promise<Plugin> {
  const { default: plugin } = (await import(pathToFileURL(file).href)) as { default?: Plugin };
  const { drivers = {}, middleware, ...others } = plugin ?? {};
  const parts = [...Object.values(drivers ?? {}), ...(middleware === undefined ? [] : [middleware])];
  const [odd] = Object.keys(others);
  if (plugin && parts.length > 0 && !odd && parts.every((part) => typeof part === 'function')) return plugin;
  throw new Error(
    `${odd ? `"${odd}" is not a known key. ` : ''}It needs "export default { middleware(message) {…} }" or "export default { drivers: { name(turn) {…} } }".`,
  );
}

function faultOf(error: unknown): ThrownError {
  const { name = 'Error', stack = '', message = '' } = error instanceof Error ? error : {};
  const frames = stack.slice(stack.indexOf(message) + message.length);
  return {
    name,
    message: messageOf(error),
    at: /^\s+at .*?(file:\/\/(?!.*thread-main\.js).*?:\d+)/m.exec(frames)?.[1],
  };
}
