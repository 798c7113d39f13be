import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import type { Redis } from 'ioredis';
import type { AskHost } from '../../process/sandbox/sandbox.ts';
import type { HostFiles, RoomFolder } from '../host.ts';
import type { WorkspaceOps } from '../workspace-ops.ts';
import { BLOB_SECONDS, KEYS, type RpcArgs, type RpcResult } from './protocol.ts';
import type { RpcClient } from './rpc-client.ts';

export function remoteFiles(line: RpcClient, redis: Redis): HostFiles {
  return {
    async save(room, name, body) {
      const blob = randomUUID();
      await redis.set(KEYS.blob(blob), await buffer(body), 'EX', BLOB_SECONDS);
      return line.call('save', () => ({ room, name, blob }));
    },
    collect: (site, path) => line.call('collect', () => ({ site, path })),
    discard: (room, copy) => line.call('discard', () => ({ room, copy })),
    async read(room, copy) {
      const blob = randomUUID();
      await line.call('fetch', () => ({ room, copy, blob }));
      const content = await redis.getdelBuffer(KEYS.blob(blob));
      if (!content) throw new Error('Redis lost it on the way from the worker');
      return content;
    },
  };
}

export function remoteWorkspace(line: RpcClient): WorkspaceOps {
  const slow = <Op extends RpcArgs<'abort'>['op']>(
    op: Op,
    args: RpcArgs<Op> & { site: RoomFolder },
    signal: AbortSignal,
  ): Promise<RpcResult<Op>> =>
    new Promise((resolve, reject) => {
      const abort = (): void => {
        line.call('abort', () => ({ room: args.site.room, op }), { lasting: true }).catch(() => {});
        reject(new Error('It was stopped.'));
      };
      if (signal.aborted) return reject(new Error('It was stopped.'));
      signal.addEventListener('abort', abort);
      line
        .call(op, () => args, { signal })
        .finally(() => signal.removeEventListener('abort', abort))
        .then(resolve, reject);
    });
  const asking = async <Op extends RpcArgs<'hosts'>['op']>(
    op: Op,
    args: RpcArgs<Op> & { site: RoomFolder },
    signal: AbortSignal,
    ask: AskHost,
  ): Promise<RpcResult<Op>> => {
    const ended = new AbortController();
    const relay = async (): Promise<void> => {
      let verdict: RpcArgs<'hosts'>['verdict'];
      while (!ended.signal.aborted) {
        const host = await line.call('hosts', () => ({ room: args.site.room, op, verdict }), { signal: ended.signal });
        verdict = host === undefined ? undefined : { host, allow: await ask(host) };
      }
    };
    const result = slow(op, args, signal);
    // Whatever makes this fail ends the command's own call too.
    relay().catch(() => {});
    return result.finally(() => ended.abort());
  };
  return {
    prepare: (site, signal, ask) => asking('prepare', { site }, signal, ask),
    check: (site, signal, ask, unasked) => asking('check', { site, unasked }, signal, ask),
    push: (site, commit, signal) => slow('push', { site, commit }, signal),
    look: (site, since) => line.call('look', () => ({ site, since })),
    checkpoint: (site, turn, before) => line.call('checkpoint', () => ({ site, turn, before })),
    undo: (site, request) => line.call('undo', () => ({ site, request })),
    status: (site) => line.call('status', () => ({ site })),
    diff: (site) => line.call('diff', () => ({ site })),
    show: (site, target) => line.call('show', () => ({ site, target })),
    commit: (site, shown) => line.call('commit', () => ({ site, ...shown })),
    read: (site, path) => line.call('read', () => ({ site, path })),
    write: (site, path, text, turn) => line.call('write', () => ({ site, path, text, turn })),
    finish: (site) => line.call('finish', () => ({ site })),
    forget: (site) => line.call('forget', () => ({ site })),
  };
}
