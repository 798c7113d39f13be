import { z } from 'zod';
import { ACCESS_LEVELS, CHECKLIST_STATUSES, FAILURE_KINDS, PROTECTIONS } from '../../router/model/agent.ts';
import { SENSITIVE_REASONS } from '../../router/model/file-copies.ts';
import { SETUP_KINDS } from '../../router/model/repository-setup.ts';
import { COMMIT_HOOKS, LEFT_OUT } from '../../router/model/workspace.ts';
import { MAX_ATTEMPTS } from '../../router/race/state.ts';
import { startPointSchema } from '../git/remote/start-point-schema.ts';
import { shownCommitsSchema, targetLookupSchema, targetRequestSchema } from '../git/review/target-schemas.ts';
import {
  changesSchema as changes,
  incomingSchema,
  ownEditsSchema,
  pathsSchema as paths,
  syncedSchema,
} from '../workspace-ops.ts';

// All that passes between a bot and a worker. A worker trusts none of it: a job has no field for a command or a folder.

/** The protocol's version. Raise it when a change here would confuse the other side. */
export const PROTOCOL = 7;
export const WORKER_NAME = /^[A-Za-z0-9][\w.-]{0,62}$/;

export const HEARTBEAT_MS = 3000;
/** A worker that has sent no heartbeat for this long is dead. */
export const ALIVE_MS = 12_000;

export const KEYS = {
  prefix: 'roomful',
  queue: (worker: string): string => `worker-${worker}`,
  /** Each worker's latest capabilities. They outlast it, so that a room can wait for a worker that is down. */
  capabilities: 'roomful:offers',
  alive: (worker: string): string => `roomful:alive:${worker}`,
  /** A turn's last events, until the bot has stored them. */
  ending: (turn: string): string => `roomful:ending:${turn}`,
  /** A file in transit, which is too large for a message. */
  blob: (id: string): string => `roomful:blob:${id}`,
  inbox: (bot: string): string => `roomful:inbox:${bot}`,
};
export const BLOB_SECONDS = 3600;

const id = z.string().regex(/^[\w-]{1,80}$/);
const text = z.string();
const gitId = z.string().regex(/^[\da-f]{40,64}$/);
const access = z.enum(ACCESS_LEVELS);
const nothing = z.unknown().transform(() => undefined);

const siteFields = {
  room: id,
  workspace: text.optional(),
  worktree: z.literal([true, false, 'auto']).optional(),
  start: startPointSchema.optional(),
};
const site = z.strictObject(siteFields);
const seat = {
  ...siteFields,
  seat: text,
  agent: text,
  model: text.optional(),
  access,
  // The session id becomes an argument of the CLI, so it must not look like a flag.
  session: z
    .string()
    .regex(/^[^-\s]\S*$/)
    .optional(),
  output: text.optional(),
  role: text.optional(),
  rules: z
    .strictObject({
      briefing: z.array(text),
      known: z.array(z.int()),
      task: text.optional(),
      short: z.boolean().optional(),
    })
    .optional(),
};
const images = z.array(z.strictObject({ path: text, mediaType: text })).optional();
const turn = z.strictObject({
  ...seat,
  id,
  prompt: text,
  follow: z.boolean().optional(),
  owesPlan: z.boolean().optional(),
  limit: z
    .strictObject({
      tools: z.number().optional(),
      ms: z.number().optional(),
      left: z.record(text, z.number()).optional(),
    })
    .optional(),
  price: z.strictObject({ input: z.number(), cached: z.number(), output: z.number() }).optional(),
  images,
  fresh: z.strictObject({ prompt: text, images }).optional(),
});

const file = z.object({ name: text, path: text, image: text.optional() });
const held = z.object({ doubt: z.enum(SENSITIVE_REASONS), source: text, bytes: z.int() });
const version = z.object({ version: gitId, changes: changes.optional() });
const checkout = z.object({
  folder: text,
  git: z.boolean(),
  branch: text.optional(),
  remoteBranch: text.optional(),
  base: text.optional(),
  top: text.optional(),
  root: text.optional(),
  realPrefixes: z.array(text).optional(),
  unseen: z.boolean().optional(),
  hooks: z.array(z.enum(COMMIT_HOOKS)).optional(),
});
const branch = z.discriminatedUnion('stage', [
  z.object({ stage: z.literal('clean') }),
  z.object({
    stage: z.literal('changed'),
    draft: gitId,
    changes,
    merges: z.array(gitId),
    replaces: z.int(),
    commits: z.int(),
    sends: z.object({ commits: z.int(), earlier: z.int(), takenBack: paths }).optional(),
  }),
  z.object({ stage: z.literal('blocked'), reason: text }),
  z.object({
    stage: z.literal('committed'),
    commit: gitId,
    commits: z.int(),
    changes,
    takenBack: paths,
    earlier: z.int(),
  }),
  z.object({ stage: z.literal('pushed'), commit: gitId }),
]);
const leftOut = z.array(paths.extend({ why: z.enum(LEFT_OUT) }));
const status = version.extend({
  seal: text,
  leftOut,
  branch: branch.optional(),
});
const patch = z.object({
  of: z.enum(['all', 'uncommitted', 'commits']),
  changes,
  body: z.union([text, file]),
  cut: paths.optional(),
});
const reviewPatch = z.object({ id: text.optional(), patch: text, cut: paths.optional() });
const undoRequest = z.strictObject({
  direction: z.enum(['undo', 'redo']),
  turn: z.number().min(0),
  before: gitId.optional(),
  confirmed: text.optional(),
});
const undoResult = z.discriminatedUnion('outcome', [
  z.object({
    outcome: z.literal('done'),
    version: gitId.optional(),
    restored: paths,
    left: paths,
    kept: paths.optional(),
  }),
  z.object({
    outcome: z.literal('ask'),
    seal: text,
    files: paths,
    edited: paths,
    kept: paths.optional(),
    doubt: z.enum(['shared', 'unsure']).optional(),
  }),
]);
const amount = z.number().min(0);
const usage = z.object({
  input: amount,
  cached: amount,
  output: amount,
  usd: amount.optional(),
  unpricedTokens: amount.optional(),
  incomplete: z.boolean().optional(),
});
const question = z.object({
  text,
  header: text.optional(),
  choices: z.array(z.object({ label: text, description: text.optional() })),
  multiple: z.boolean().optional(),
  choicesOnly: z.boolean().optional(),
  optional: z.boolean().optional(),
  number: z
    .object({ integer: z.boolean().optional(), min: z.number().optional(), max: z.number().optional() })
    .optional(),
});
const inquiry = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('questions'),
    questions: z.array(question),
    intro: text.optional(),
    server: text.optional(),
  }),
  z.object({ kind: z.literal('plan'), markdown: text }),
]);
const answers = z.array(z.strictObject({ picked: z.array(z.int().min(0)), text: text.optional() }));
const checkResult = z.object({ passed: z.boolean(), how: text, output: text, ms: z.number() });
const kept = z.object({ kept: z.boolean() });

function call<Args extends z.ZodRawShape, Result extends z.ZodType>(
  args: Args,
  result: Result,
): { args: z.ZodObject<Args, z.core.$strict>; result: Result } {
  return { args: z.strictObject(args), result };
}

export const CALLS = {
  reserve: call({ turn: id }, nothing),
  /** Starts the turn if it is new, sends its events from number `from`, and answers when it has ended. */
  start: call({ turn, from: z.int().min(0) }, nothing),
  answer: call(
    { turn: id, request: text, allow: z.boolean(), reason: text.optional(), answers: answers.optional() },
    nothing,
  ),
  steer: call({ turn: id, id: text, text }, nothing),
  cancel: call({ turn: id }, usage.optional()),
  /** The turns that were reserved or started, and not cancelled. */
  held: call({}, z.array(id)),
  warm: call({ seat: z.strictObject(seat) }, nothing),
  release: call({ room: id, seat: text.optional() }, nothing),
  erase: call({ room: id, keep: z.array(text), seats: z.array(text) }, nothing),
  /** Aborts a command of the room's. */
  abort: call(
    {
      room: id,
      op: z.enum([
        'prepare',
        'check',
        'checkOriginals',
        'preCommit',
        'messageHooks',
        'fork',
        'push',
        'branchProblem',
        'fetchIncoming',
        'merge',
      ]),
    },
    nothing,
  ),
  /** Answers the last network request of a command of the room's, and waits for the next, if any. */
  hosts: call(
    {
      room: id,
      op: z.enum(['prepare', 'check', 'checkOriginals', 'preCommit', 'messageHooks']),
      verdict: z.strictObject({ host: text, allow: z.boolean() }).optional(),
    },
    text.optional(),
  ),
  save: call({ room: id, name: text, blob: id }, file),
  collect: call({ site, path: text }, file.extend({ held: held.optional() })),
  discard: call({ room: id, copy: text }, nothing),
  fetch: call({ room: id, copy: text, blob: id }, nothing),
  prepare: call({ site }, z.object({ checkout, notes: z.array(text) })),
  look: call({ site, since: gitId.optional() }, version),
  checkpoint: call({ site, turn: z.int().min(0), before: gitId }, version.extend({ unsure: z.boolean().optional() })),
  ownEdits: call({ site, scanned: z.boolean(), adopt: z.boolean() }, ownEditsSchema),
  undo: call({ site, request: undoRequest }, undoResult),
  status: call({ site }, status),
  commitStyle: call({ site, template: z.boolean() }, z.object({ messages: z.array(text), template: text.optional() })),
  diff: call({ site }, status.extend({ patches: z.array(patch) })),
  findTarget: call({ site, request: targetRequestSchema }, targetLookupSchema),
  show: call({ site, commits: shownCommitsSchema.optional() }, reviewPatch),
  commit: call({ site, version: gitId, draft: gitId.optional(), message: text }, gitId),
  push: call({ site, commit: gitId }, nothing),
  branchProblem: call({ site }, text.optional()),
  fetchIncoming: call({ site, withBase: z.boolean() }, z.array(incomingSchema)),
  merge: call({ site, turn: z.number().min(0), incoming: z.array(incomingSchema) }, syncedSchema),
  check: call({ site, unasked: z.boolean().optional() }, checkResult),
  preCommit: call(
    { site, unasked: z.boolean().optional() },
    checkResult.extend({ version: gitId, fixed: changes.optional() }).optional(),
  ),
  messageHooks: call(
    { site, message: text, unasked: z.boolean().optional() },
    z.discriminatedUnion('outcome', [
      z.object({ outcome: z.literal('accepted'), message: text }),
      z.object({ outcome: z.literal('failed'), problem: text }),
      z.object({ outcome: z.literal('refused'), hook: z.enum(COMMIT_HOOKS), how: text, output: text }),
    ]),
  ),
  read: call({ site, path: text }, text.optional()),
  write: call({ site, path: text, text, turn: z.number().min(0).optional() }, version.optional()),
  fork: call({ site, attempts: z.array(id).max(MAX_ATTEMPTS) }, nothing),
  attemptReport: call(
    { site },
    version.extend({
      leftOut,
      changedTests: paths.optional(),
      changedCheck: paths.optional(),
      replaced: paths.optional(),
    }),
  ),
  checkOriginals: call({ site, unasked: z.boolean().optional() }, checkResult),
  attemptPatch: call({ site, maxBytes: z.int().min(0) }, reviewPatch),
  attemptDiff: call({ site }, patch.optional()),
  pick: call({ site, from: id }, checkout),
  discardFolder: call({ site }, kept),
  finish: call({ site }, kept),
  forget: call({ site }, kept),
};

export type RpcMethod = keyof typeof CALLS;
export type RpcArgs<Name extends RpcMethod> = z.output<(typeof CALLS)[Name]['args']>;
export type RpcResult<Name extends RpcMethod> = z.output<(typeof CALLS)[Name]['result']>;

/** `epoch` names one run of the worker, so that a job which waited through a restart is never carried out. */
export const jobSchema = z.object({ call: id, bot: id, epoch: id, args: z.unknown() });
export type JobData = z.output<typeof jobSchema>;

const setupGroup = z.object({
  kind: z.enum(SETUP_KINDS),
  leftOut: text.optional(),
  count: amount,
  names: z.array(text),
});
const setupReport = z.discriminatedUnion('from', [
  z.object({ from: z.literal('commit'), commit: gitId, groups: z.array(setupGroup) }),
  z.object({ from: z.literal('folder') }),
  z.object({ from: z.literal('nowhere'), why: text }),
]);

export const eventSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('setup'), report: setupReport }),
  z.object({ type: z.literal('text'), text, replaces: z.boolean().optional() }),
  z.object({ type: z.literal('finished'), text }),
  z.object({ type: z.literal('queued'), waiting: z.boolean() }),
  z.object({ type: z.literal('tool'), title: text }),
  z.object({ type: z.literal('checklist'), items: z.array(z.object({ text, status: z.enum(CHECKLIST_STATUSES) })) }),
  z.object({ type: z.enum(['session', 'steered', 'withdrawn']), id: text }),
  z.object({ type: z.literal('inquiry'), id: text, inquiry, waits: z.boolean() }),
  z.object({ type: z.literal('blind'), fit: amount.optional() }),
  z.object({ type: z.enum(['lost', 'allowed']) }),
  z.object({ type: z.literal('blocked'), reasons: z.array(text) }),
  z.object({ type: z.literal('usage'), usage }),
  z.object({
    type: z.literal('permission'),
    id: text,
    request: z.object({
      kind: z.enum(['command', 'edit', 'host', 'other']),
      action: text,
      detail: text,
      inside: z.boolean().optional(),
      reason: text.optional(),
      digest: gitId.optional(),
    }),
  }),
  z.object({
    type: z.literal('failed'),
    failure: z.object({
      kind: z.enum(FAILURE_KINDS),
      message: text,
      fix: text.optional(),
      resetsAt: z.number().optional(),
      promptKept: z.boolean().optional(),
    }),
  }),
]);

/** What a worker publishes to a bot. An event that need not be replayed is null, and keeps its number. */
export const workerMessageSchema = z.union([
  z.object({ turn: id, from: z.int(), events: z.array(eventSchema.nullable()) }),
  z.object({ call: id, result: z.unknown().optional(), error: text.optional() }),
]);
export type WorkerMessage = z.output<typeof workerMessageSchema>;

export const capabilitiesSchema = z.object({
  protocol: z.literal(PROTOCOL),
  limit: z.int().min(1),
  agents: z.array(
    z.object({
      agent: text,
      type: text,
      access,
      enforced: z.boolean(),
      protection: z.enum(PROTECTIONS).optional(),
      sessions: z.boolean(),
      displayName: text.optional(),
      avatar: text.optional(),
      role: text.optional(),
      steerable: z.boolean().optional(),
      models: z.array(text).optional(),
      model: text.optional(),
      price: z.object({ input: amount, cached: amount, output: amount }).optional(),
      rateLimit: z.object({ everyMs: amount, burst: amount }).optional(),
      fallback: text.optional(),
      announcement: text.optional(),
    }),
  ),
  workspaces: z.array(
    z.object({
      name: text,
      worktree: z.boolean().optional(),
      check: text.optional(),
      remote: text.optional(),
      base: text.optional(),
      forge: z.boolean().optional(),
      sandboxed: z.boolean().optional(),
      trust: z.boolean().optional(),
    }),
  ),
});
export type WorkerCapabilities = z.output<typeof capabilitiesSchema>;

/** `machine` tells a worker that has restarted from another that claims its name. */
export const heartbeatSchema = z.object({ epoch: id, machine: text, turns: z.int().min(0), draining: z.boolean() });
export type Heartbeat = z.output<typeof heartbeatSchema>;

/** Parses JSON against a schema. Returns undefined if it is invalid. */
export function parseJson<Value>(schema: z.ZodType<Value>, json: string | null | undefined): Value | undefined {
  try {
    return schema.parse(JSON.parse(json ?? ''));
  } catch {
    return undefined;
  }
}
