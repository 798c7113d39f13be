import { randomUUID } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import type { Redis } from 'ioredis';
import type { AskHost } from '../../process/sandbox/sandbox.ts';
import type { HostFiles, RoomFolder } from '../host.ts';
import type { WorkspaceOps } from '../workspace-ops.ts';
import { BLOB_SECONDS, KEYS, type RpcArgs, type RpcResult } from './protocol.ts';
import type { RpcClient } from './rpc-client.ts';

export function remoteFiles(rpc: RpcClient, redis: Redis): HostFiles {
  return {
    async save(room, name, body) {
      const blob = randomUUID();
      await redis.set(KEYS.blob(blob), await buffer(body), 'EX', BLOB_SECONDS);
      return rpc.call('save', () => ({ room, name, blob }));
    },
    collect: (site, path) => rpc.call('collect', () => ({ site, path })),
    discard: (room, copy) => rpc.call('discard', () => ({ room, copy })),
    async read(room, copy) {
      const blob = randomUUID();
      await rpc.call('fetch', () => ({ room, copy, blob }));
      const content = await redis.getdelBuffer(KEYS.blob(blob));
      if (!content) throw new Error('Redis lost it on the way from the worker');
      return content;
    },
  };
}

export function remoteWorkspace(rpc: RpcClient): WorkspaceOps {
  const abortable = <Op extends RpcArgs<'abort'>['op']>(
    op: Op,
    args: RpcArgs<Op> & { site: RoomFolder },
    signal: AbortSignal,
  ): Promise<RpcResult<Op>> =>
    new Promise((resolve, reject) => {
      const abort = (): void => {
        rpc.call('abort', () => ({ room: args.site.room, op }), { lasting: true }).catch(() => {});
        reject(new Error('It was stopped.'));
      };
      if (signal.aborted) return reject(new Error('It was stopped.'));
      signal.addEventListener('abort', abort);
      rpc
        .call(op, () => args, { signal })
        .finally(() => signal.removeEventListener('abort', abort))
        .then(resolve, reject);
    });
  const withNetwork = async <Op extends RpcArgs<'hosts'>['op']>(
    op: Op,
    args: RpcArgs<Op> & { site: RoomFolder },
    signal: AbortSignal,
    ask: AskHost,
  ): Promise<RpcResult<Op>> => {
    const ended = new AbortController();
    const relay = async (): Promise<void> => {
      let verdict: RpcArgs<'hosts'>['verdict'];
      while (!ended.signal.aborted) {
        const host = await rpc.call('hosts', () => ({ room: args.site.room, op, verdict }), { signal: ended.signal });
        verdict = host === undefined ? undefined : { host, allow: await ask(host) };
      }
    };
    const result = abortable(op, args, signal);
    // Whatever fails the relay also fails the command's own call.
    relay().catch(() => {});
    return result.finally(() => ended.abort());
  };
  return {
    prepare: (site, signal, ask) => withNetwork('prepare', { site }, signal, ask),
    check: (site, signal, ask, unasked) => withNetwork('check', { site, unasked }, signal, ask),
    preCommit: (site, signal, ask, unasked) => withNetwork('preCommit', { site, unasked }, signal, ask),
    messageHooks: (site, message, signal, ask, unasked) =>
      withNetwork('messageHooks', { site, message, unasked }, signal, ask),
    push: (site, commit, signal) => abortable('push', { site, commit }, signal),
    branchProblem: (site, signal) => abortable('branchProblem', { site }, signal),
    fetchIncoming: (site, withBase, signal) => abortable('fetchIncoming', { site, withBase }, signal),
    merge: (site, request, signal) => abortable('merge', { site, ...request }, signal),
    look: (site, since) => rpc.call('look', () => ({ site, since })),
    checkpoint: (site, turn, before) => rpc.call('checkpoint', () => ({ site, turn, before })),
    ownEdits: (site, request) => rpc.call('ownEdits', () => ({ site, ...request })),
    undo: (site, request) => rpc.call('undo', () => ({ site, request })),
    commitStyle: (site, template) => rpc.call('commitStyle', () => ({ site, template })),
    status: (site) => rpc.call('status', () => ({ site })),
    diff: (site) => rpc.call('diff', () => ({ site })),
    findTarget: (site, request) => rpc.call('findTarget', () => ({ site, request })),
    show: (site, commits) => rpc.call('show', () => ({ site, commits })),
    commit: (site, shown) => rpc.call('commit', () => ({ site, ...shown })),
    read: (site, path) => rpc.call('read', () => ({ site, path })),
    write: (site, path, text, turn) => rpc.call('write', () => ({ site, path, text, turn })),
    fork: (site, attempts, signal) => abortable('fork', { site, attempts }, signal),
    attemptReport: (site) => rpc.call('attemptReport', () => ({ site })),
    checkOriginals: (site, signal, ask, unasked) => withNetwork('checkOriginals', { site, unasked }, signal, ask),
    attemptPatch: (site, maxBytes) => rpc.call('attemptPatch', () => ({ site, maxBytes: Math.floor(maxBytes) })),
    attemptDiff: (site) => rpc.call('attemptDiff', () => ({ site })),
    pick: (site, from) => rpc.call('pick', () => ({ site, from })),
    discard: (site) => rpc.call('discardFolder', () => ({ site })),
    finish: (site) => rpc.call('finish', () => ({ site })),
    forget: (site) => rpc.call('forget', () => ({ site })),
  };
}
