import { z } from 'zod';
import type { Person, Place } from '../../router/model/chat.ts';
import type { StartRequest } from '../opening/room-opener.ts';
import type { PlatformDeps } from '../platform-deps.ts';

/** A person has one offer for a room, but can be asked where a room should go any number of times. */
const MAX_PRIVATE_PER_CHANNEL = 20;
const START_VERBS = ['thread', 'replace', 'rejoin', 'fresh'] as const;

export type StartVerb = (typeof START_VERBS)[number];

/** What someone asked for, stored until a click says which room is to have it. Change one only in its channel's lane. */
export interface PendingStart {
  ref: number;
  place: Place;
  author: Person;
  /** The room that is in the way, or that could be continued. */
  room: string;
  /** The question is Continue or New room, in public. Otherwise it is New thread or End and replace, in private. */
  isOffer: boolean;
  /** When it was stored, and the message of an offer once that is posted. */
  at: number;
  post?: string;
  /** Oldest first. Only an offer has more than one. */
  requests: StartRequest[];
  stage:
    | { kind: 'asked' }
    /** Stored before anything acts on it, so that a restart finishes the rest. */
    | { kind: 'chosen'; verb: StartVerb; by: Person }
    /** The offer's post has yet to show `outcome`. */
    | { kind: 'over'; outcome: string };
}

const placeSchema = z.object({ platform: z.string(), channel: z.string() });
const personSchema = z.object({ id: z.string(), name: z.string() });
const messageSchema = z.object({ id: z.string(), place: placeSchema, author: personSchema, text: z.string() });
const pendingSchema = z.object({
  ref: z.number(),
  place: placeSchema,
  author: personSchema,
  room: z.string(),
  requests: z.array(z.object({ message: messageSchema, choices: z.object({}) })),
  stage: z.object({ kind: z.enum(['asked', 'chosen', 'over']) }),
}) as z.ZodType as z.ZodType<PendingStart>;

export function isStartVerb(verb: string | undefined): verb is StartVerb {
  return START_VERBS.some((each) => each === verb);
}

export function pendingStartsIn({ services }: PlatformDeps, place: Place): Promise<PendingStart[]> {
  return services.store.pending.in(place, pendingSchema);
}

export async function findPendingStart(
  deps: PlatformDeps,
  place: Place,
  ref: number | undefined,
): Promise<PendingStart | undefined> {
  return (await pendingStartsIn(deps, place)).find((each) => each.ref === ref);
}

/** Stores a request that the plugins have passed. */
export async function addPendingStart(
  deps: PlatformDeps,
  request: StartRequest,
  about: Pick<PendingStart, 'room' | 'isOffer'>,
): Promise<PendingStart> {
  const { store, clock } = deps.services;
  const { place, author, id } = request.message;
  const asked = (await pendingStartsIn(deps, place)).filter(({ isOffer }) => !isOffer);
  for (const [index, { ref, requests }] of asked.toReversed().entries()) {
    const isRepeat = requests.some(({ message }) => message.id === id);
    if (isRepeat || index + 1 >= MAX_PRIVATE_PER_CHANNEL) await store.pending.delete(place, ref);
  }
  const at = clock.now();
  const fields = { ...about, place, author, at, requests: [request] };
  return store.pending.add<PendingStart>(place, at, (ref) => ({ ...fields, ref, stage: { kind: 'asked' } }));
}

export async function savePendingStart({ services }: PlatformDeps, pending: PendingStart): Promise<PendingStart> {
  await services.store.pending.set(pending.place, pending.ref, pending);
  return pending;
}
