// The program of a plugin's thread.
import { setImmediate } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { parentPort, workerData } from 'node:worker_threads';
import { messageOf } from '../base/errors.ts';
import type { PluginCall, PluginExports, ThreadRequest, ThreadResponse, ThrownError } from './protocol.ts';
import type { Plugin } from './types.ts';

const send = (response: ThreadResponse): void => parentPort?.postMessage(response);
const running = new Map<number, AbortController>();
let loading: Promise<Plugin> | undefined;

process.on('uncaughtException', (error) => send({ type: 'stray', thrown: describeError(error) }));

parentPort?.on('message', (request: ThreadRequest) => {
  const { id } = request;
  if (request.op === 'abort') {
    running.get(id)?.abort();
    running.delete(id);
    return send({ id, type: 'aborted' });
  }
  const controller = new AbortController();
  running.set(id, controller);
  runCall(id, request, controller.signal)
    .then((value) => send({ id, type: 'done', value }))
    .catch((error: unknown) => send({ id, type: 'threw', thrown: describeError(error) }))
    .finally(() => {
      running.delete(id);
      controller.abort();
    });
});

async function runCall(id: number, call: PluginCall, signal: AbortSignal): Promise<unknown> {
  const plugin = await (loading ??= load(workerData as string));
  if (call.op === 'load')
    return { types: Object.keys(plugin.drivers ?? {}), middleware: Boolean(plugin.middleware) } satisfies PluginExports;
  if (call.op === 'middleware') {
    // The file may have changed since the start, and returning nothing would let the message pass.
    if (!plugin.middleware) throw new Error('It no longer has a middleware.');
    return plugin.middleware(call.message);
  }

  signal.throwIfAborted();
  const usage = (value: unknown): void => send({ id, type: 'usage', value });
  const checklist = (value: unknown): void => send({ id, type: 'checklist', value });
  const reply = await plugin.drivers?.[call.type]?.({ ...call.turn, signal, usage, checklist });
  if (typeof reply !== 'object' || !reply?.[Symbol.asyncIterator]) return reply;
  for await (const value of reply) {
    send({ id, type: 'text', value });
    // A generator that never waits would keep the thread from receiving the abort.
    await setImmediate();
    if (signal.aborted) break;
  }
  return '';
}

async function load(file: string): Promise<Plugin> {
  const { default: plugin } = (await import(pathToFileURL(file).href)) as { default?: Plugin };
  const { drivers = {}, middleware, ...others } = plugin ?? {};
  const parts = [...Object.values(drivers ?? {}), ...(middleware === undefined ? [] : [middleware])];
  const [unknown] = Object.keys(others);
  if (plugin && parts.length > 0 && !unknown && parts.every((part) => typeof part === 'function')) return plugin;
  throw new Error(
    `${unknown ? `"${unknown}" is not a known key. ` : ''}It needs "export default { middleware(message) {…} }" or "export default { drivers: { name(turn) {…} } }".`,
  );
}

function describeError(error: unknown): ThrownError {
  const { name = 'Error', stack = '', message = '' } = error instanceof Error ? error : {};
  const frames = stack.slice(stack.indexOf(message) + message.length);
  return {
    name,
    message: messageOf(error),
    at: /^\s+at .*?(file:\/\/(?!.*thread-main\.js).*?:\d+)/m.exec(frames)?.[1],
  };
}
