import { Readable } from 'node:stream';
import type { Redis } from 'ioredis';
import { type Clock, sleep } from '../../base/clock.ts';
import { type Mask, maskedJson } from '../../base/secrets/mask.ts';
import { maskBytes } from '../../base/secrets/mask-bytes.ts';
import type { AskHost } from '../../process/sandbox/sandbox.ts';
import type { Host, HostFiles } from '../host.ts';
import type { WorkspaceOps } from '../workspace-ops.ts';
import { NetworkRequests } from './network-requests.ts';
import { BLOB_SECONDS, KEYS, type RpcArgs, type RpcMethod, type RpcResult } from './protocol.ts';
import { TurnBuffer } from './turn-buffer.ts';
import { startWithinLimit } from './unattended-turn.ts';

/** How long the end of a turn waits for a bot that is down. */
const ENDING_SECONDS = 30 * 24 * 3600;

const NOT_STARTED_RETRY_MS = 100;

export interface RpcServerDeps {
  host: Host & { files: HostFiles; work: WorkspaceOps };
  redis: Redis;
  clock: Clock;
  /** The bot cannot mask secrets that only this machine knows. */
  mask: Mask;
  publish(bot: string, message: object): void;
  /** As `publish`, and resolves to whether the bot was listening. Never rejects. */
  reaches(bot: string, message: object): Promise<boolean>;
}

type JobHandlers = {
  [Name in RpcMethod]: (args: RpcArgs<Name>, bot: string) => Promise<RpcResult<Name> | void> | void;
};

/** Thrown to leave a job unanswered. The bot then asks the worker's next run, or moves the room. */
export class NoAnswer extends Error {}

/** Handles each kind of job on a worker, by calling its local host. */
export class RpcServer {
  /** While true, no new turn gets a slot. */
  draining = false;
  readonly handlers: JobHandlers;
  readonly #deps: RpcServerDeps;
  /** Each turn stays until the bot has stored its end, and confirms that with `cancel`. */
  readonly #turns = new Map<string, TurnBuffer>();
  readonly #reserved = new Set<string>();
  readonly #commands = new Map<
    string,
    { cancel: AbortController; ended: Promise<unknown>; network: NetworkRequests }
  >();

  constructor(deps: RpcServerDeps) {
    this.#deps = deps;
    const { host, redis, clock, mask } = deps;
    const { files, work } = host;
    this.handlers = {
      reserve: ({ turn }) => this.#reserve(turn),
      start: (args, bot) => this.#start(args, bot),
      answer: ({ turn, request, allow, reason, answers }) => {
        this.#turns.get(turn)?.markAnswered(request);
        host.answer(turn, request, allow, reason, answers);
      },
      steer: ({ turn, id, text }) => host.steer?.(turn, id, text),
      cancel: ({ turn }) => {
        const usage = host.cancel(turn);
        this.#turns.get(turn)?.close();
        this.#turns.delete(turn);
        this.#reserved.delete(turn);
        redis.del(KEYS.ending(turn)).catch(() => {});
        return usage;
      },
      held: async () => [...new Set([...this.#reserved, ...this.#turns.keys()])],
      warm: ({ seat }) => (this.draining ? undefined : host.warm(seat)),
      release: ({ room, seat }) => host.release(room, seat),
      erase: ({ room, ...what }) => host.erase?.(room, what),
      abort: ({ room, op }) => this.#commands.get(`${room}/${op}`)?.cancel.abort(),
      save: async ({ room, name, blob }) => {
        const content = await redis.getdelBuffer(KEYS.blob(blob));
        if (!content) throw new Error('Redis lost it on the way to the worker. Send it again.');
        return files.save(room, name, Readable.from([content]));
      },
      collect: ({ site, path }) => files.collect(site, path),
      discard: ({ room, copy }) => files.discard(room, copy),
      fetch: async ({ room, copy, blob }) => {
        await redis.set(KEYS.blob(blob), maskBytes(await files.read(room, copy), mask), 'EX', BLOB_SECONDS);
      },
      prepare: ({ site }) => this.#runCommand(`${site.room}/prepare`, (signal, ask) => work.prepare(site, signal, ask)),
      check: ({ site, unasked }) =>
        this.#runCommand(`${site.room}/check`, (signal, ask) => work.check(site, signal, ask, unasked)),
      preCommit: ({ site, unasked }) =>
        this.#runCommand(`${site.room}/preCommit`, (signal, ask) => work.preCommit(site, signal, ask, unasked)),
      messageHooks: ({ site, message, unasked }) =>
        this.#runCommand(`${site.room}/messageHooks`, (signal, ask) =>
          work.messageHooks(site, message, signal, ask, unasked),
        ),
      // Jobs are not taken in order, so the command may not have started yet. The bot then asks again.
      hosts: ({ room, op, verdict }) =>
        this.#commands.get(`${room}/${op}`)?.network.next(verdict) ?? sleep(clock, NOT_STARTED_RETRY_MS),
      push: ({ site, commit }) => this.#runCommand(`${site.room}/push`, (signal) => work.push(site, commit, signal)),
      branchProblem: ({ site }) =>
        this.#runCommand(`${site.room}/branchProblem`, (signal) => work.branchProblem(site, signal)),
      fetchIncoming: ({ site, withBase }) =>
        this.#runCommand(`${site.room}/fetchIncoming`, (signal) => work.fetchIncoming(site, withBase, signal)),
      merge: ({ site, ...request }) =>
        this.#runCommand(`${site.room}/merge`, (signal) => work.merge(site, request, signal)),
      look: ({ site, since }) => work.look(site, since),
      checkpoint: ({ site, turn, before }) => work.checkpoint(site, turn, before),
      ownEdits: ({ site, ...request }) => work.ownEdits(site, request),
      undo: ({ site, request }) => work.undo(site, request),
      commitStyle: ({ site, template }) => work.commitStyle(site, template),
      status: ({ site }) => work.status(site),
      diff: ({ site }) => work.diff(site),
      findTarget: ({ site, request }) => work.findTarget(site, request),
      show: ({ site, commits }) => work.show(site, commits),
      commit: ({ site, ...shown }) => work.commit(site, shown),
      read: ({ site, path }) => work.read(site, path),
      write: ({ site, path, text, turn }) => work.write(site, path, text, turn),
      fork: ({ site, attempts }) =>
        this.#runCommand(`${site.room}/fork`, (signal) => work.fork(site, attempts, signal)),
      attemptReport: ({ site }) => work.attemptReport(site),
      checkOriginals: ({ site, unasked }) =>
        this.#runCommand(`${site.room}/checkOriginals`, (signal, ask) =>
          work.checkOriginals(site, signal, ask, unasked),
        ),
      attemptPatch: ({ site, maxBytes }) => work.attemptPatch(site, maxBytes),
      attemptDiff: ({ site }) => work.attemptDiff(site),
      pick: ({ site, from }) => work.pick(site, from),
      discardFolder: ({ site }) => work.discard(site),
      finish: ({ site }) => work.finish(site),
      forget: ({ site }) => work.forget(site),
    };
  }

  get running(): number {
    return [...this.#turns.values()].filter(({ running }) => running).length;
  }

  /** How many turns have an end that no bot has confirmed. */
  get unconfirmed(): number {
    return this.#turns.size;
  }

  /** Ends the jobs that still wait for a turn. */
  close(): void {
    for (const turn of this.#turns.values()) turn.close();
  }

  async #reserve(turn: string): Promise<void> {
    const { host } = this.#deps;
    this.#reserved.add(turn);
    await host.reserve(turn);
    if (!this.draining || this.#turns.has(turn)) return;
    void host.cancel(turn);
    throw new NoAnswer();
  }

  async #start({ turn: request, from }: RpcArgs<'start'>, bot: string): Promise<void> {
    const { host, redis, clock, mask } = this.#deps;
    const { id } = request;
    const known = this.#turns.get(id);
    if (!known && (request.follow || from > 0)) return;
    const turn =
      known ??
      new TurnBuffer({
        clock,
        mask,
        publish: (to, first, events) => this.#deps.publish(to, { turn: id, from: first, events }),
        saveEnding: (events) =>
          void redis.set(KEYS.ending(id), maskedJson(events, mask), 'EX', ENDING_SECONDS).catch(() => {}),
      });
    this.#turns.set(id, turn);
    turn.follow(bot, from);
    const isFollowed = (): Promise<boolean> => this.#deps.reaches(turn.bot, { turn: id, from: 0, events: [] });
    if (!known) startWithinLimit(request, { host, clock, isFollowed, emit: (event) => turn.push(event) });
    await turn.ended;
  }

  /** Runs a long command, first aborting any with the same key, as a restarted bot asks again for what still runs. */
  #runCommand<Value>(key: string, work: (signal: AbortSignal, ask: AskHost) => Promise<Value>): Promise<Value> {
    const earlier = this.#commands.get(key);
    earlier?.cancel.abort();
    const cancel = new AbortController();
    const network = new NetworkRequests();
    const result = Promise.resolve(earlier?.ended).then(() => work(cancel.signal, (host) => network.ask(host)));
    const ended = result
      .catch(() => {})
      .then(() => {
        network.close();
        if (this.#commands.get(key)?.cancel === cancel) this.#commands.delete(key);
      });
    this.#commands.set(key, { cancel, ended, network });
    return result;
  }
}
