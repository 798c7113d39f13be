import pDefer, { type DeferredPromise } from 'p-defer';
import { z } from 'zod';
import type { Child } from '../../../process/child.ts';
import { AgentError, classifyError } from '../../failures.ts';

export type RpcCall = (method: string, params: object) => Promise<unknown>;

interface RpcHandlers {
  notification(method: string, params: unknown): void;
  /** Resolves to nothing for a method that is not known. */
  request(id: unknown, method: string, params: unknown): Promise<object | undefined>;
}

/** Codex's JSON-RPC, which lacks the `jsonrpc` field. Returns a function that makes a call. */
export function connectRpc(child: Child, handlers: RpcHandlers): RpcCall {
  const calls = new Map<unknown, DeferredPromise<unknown>>();
  let lastId = 0;

  child.onMessage((raw) => {
    const { id, method, params, result, error } = envelope.safeParse(raw).data ?? {};
    // The server numbers its own requests, so only `method` tells them from answers.
    if (method === undefined) {
      if (error) calls.get(id)?.reject(new AgentError({ kind: classifyError(error.message), message: error.message }));
      else calls.get(id)?.resolve(result);
      calls.delete(id);
    } else if (id === undefined) {
      handlers.notification(method, params);
    } else {
      handlers.request(id, method, params).then(
        (answer) => child.send(answer ? { id, result: answer } : { id, error: UNKNOWN_METHOD }),
        (fault) => child.fail(fault),
      );
    }
  });

  return (method, params) => {
    const call = pDefer();
    calls.set(++lastId, call);
    child.send({ id: lastId, method, params });
    return call.promise;
  };
}

const UNKNOWN_METHOD = { code: -32601, message: 'Method not found' };

const envelope = z.object({
  id: z.union([z.number(), z.string()]).optional(),
  method: z.string().optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: z.string() }).optional(),
});
