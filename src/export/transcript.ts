import type { Mask } from '../base/secrets/mask.ts';
import type { Batch, TurnEnded } from '../router/events.ts';
import { type FindingsView, findingsOf } from '../router/findings/view.ts';
import { runningFlow } from '../router/flows/flow.ts';
import type { Failure, Usage } from '../router/model/agent.ts';
import type { Place } from '../router/model/chat.ts';
import { type Changes, hasChanges } from '../router/model/workspace.ts';
import type { Race } from '../router/race/state.ts';
import type { Entry, SeatUsage } from '../router/state.ts';
import { total } from '../router/text/format.ts';
import { spentBy } from '../router/turns/spending.ts';
import { type AuditEntry, maskPerson, type NamedPerson } from './audit/entry.ts';
import { AuditTrail } from './audit/trail.ts';
import { FlowHistory, type TranscriptFlow } from './flow-history.ts';
import { attemptOfCall, pickedIn, type RaceView, raceView } from './race-view.ts';
import { iso, type LogStep, replay } from './replay.ts';

/** A room for people and programs to read. This is also the JSON export, so a field here can never be taken away. */
export interface Transcript {
  version: 1;
  id: string;
  topic: string;
  place: Place;
  open: boolean;
  openedAt: string;
  mode: string;
  workspace?: string;
  agents: { name: string; agent: string; type: string; access: string; tint?: number }[];
  messages: TranscriptMessage[];
  /** Every turn, including those that failed or were stopped. */
  turns: TranscriptTurn[];
  /** What Roomful told people during the work, and needed no answer to. */
  notes: TranscriptNote[];
  audit: AuditEntry[];
  flow?: TranscriptFlow;
  findings?: FindingsView;
  /** Each race as it last stood. Absent if there was none. */
  races?: RaceView[];
  endings: RoomEnding[];
  /** `usd` counts only turns with a known cost, and is absent if there are none. */
  totals: UsageTotals & { agents: (UsageTotals & { name: string })[] };
}

export interface TranscriptMessage
  extends Pick<Entry, 'n' | 'from' | 'name' | 'text' | 'aside' | 'next' | 'done' | 'cutOff' | 'turn' | 'attempt'> {
  at: string;
  /** It was not said again: it is the last reply of this attempt, which the pick has brought into the room. */
  picked?: number;
  files?: string[];
  /** The message was deleted in chat, and `text` is empty. */
  deleted?: true;
}

export interface TranscriptTurn {
  n: number;
  agent: string;
  outcome: TurnEnded['outcome'] | 'running';
  startedAt: string;
  ms?: number;
  /** The step of the flow that the turn took. */
  step?: string;
  round?: number;
  /** The attempt of a race that it was part of, or 0 for the judge. */
  attempt?: number;
  /** The turn wrote the text of a commit or a pull request, and has no message. */
  describes?: true;
  /** For a running turn, what it has used so far. */
  usage?: Usage;
  /** The turn was cut off, so `usage` may lack its last call to the model. */
  usageIncomplete?: true;
  /** What the turn changed in a git repository. */
  changes?: Changes;
  changesUnknown?: true;
  error?: Pick<Failure, 'kind' | 'message'>;
}

export interface TranscriptNote {
  at: string;
  text: string;
}

export interface RoomEnding {
  at: string;
  /** Absent if the room closed by itself. */
  by?: NamedPerson;
  resumedAt?: string;
  resumedBy?: NamedPerson;
}

export type UsageTotals = Omit<SeatUsage, 'seat' | 'usd'> & { usd?: number };

/** Reads a room's whole log, with secrets masked. Undefined for a room that was never written. */
export async function readTranscript(batches: AsyncIterable<Batch>, mask: Mask): Promise<Transcript | undefined> {
  const builder: TranscriptBuilder = { messages: new Map(), turns: new Map(), notes: [], endings: [], mask };
  const [trail, history] = [new AuditTrail(), new FlowHistory()];
  const earlierRaces: Race[] = [];
  let openedAt: number | undefined;
  const state = await replay(batches, (step) => {
    openedAt ??= step.batch.at;
    if (step.event.type === 'race' && step.before.race) earlierRaces.push(step.before.race);
    applyEvent(builder, step);
    trackEndings(builder, step);
    trail.add(step);
    history.add(step, trail.lastClosed);
  });
  if (!state || openedAt === undefined) return undefined;
  const { id, topic, place, open, settings, seats } = state;
  return {
    version: 1,
    id,
    topic: mask(topic),
    place,
    open,
    openedAt: iso(openedAt),
    mode: settings.mode,
    workspace: settings.workspace,
    agents: seats.map(({ name, agent, type, access, tint }) => ({ name, agent, type, access, tint })),
    messages: [...builder.messages.values()],
    turns: [...builder.turns.values()],
    notes: builder.notes,
    audit: trail.entries(mask).map((entry) => (entry.withheld ? { ...entry, detail: undefined } : entry)),
    flow: history.flowOf(state, mask),
    findings: findingsOf(state, mask),
    races: state.race && [...earlierRaces, state.race].map((race) => raceView(race, mask)),
    endings: builder.endings,
    totals: totalsFor(spentBy(state)),
  };
}

export function totalsFor(spent: SeatUsage[]): Transcript['totals'] {
  return { ...totalsOf(total(spent)), agents: spent.map(({ seat, ...each }) => ({ name: seat, ...totalsOf(each) })) };
}

export function raceMarks({ from, attempt }: Entry, batch: Batch): Pick<TranscriptMessage, 'attempt' | 'picked'> {
  if (attempt !== undefined) return { attempt };
  const picked = from === 'agent' ? pickedIn(batch) : undefined;
  return picked === undefined ? {} : { picked };
}

interface TranscriptBuilder {
  messages: Map<number, TranscriptMessage>;
  turns: Map<number, TranscriptTurn>;
  notes: TranscriptNote[];
  endings: RoomEnding[];
  mask: Mask;
}

function applyEvent({ messages, turns, notes, mask }: TranscriptBuilder, { event, batch, before }: LogStep): void {
  if (event.type === 'said') {
    const { n, at, from, name, text, aside, next, done, cutOff, turn } = event.entry;
    const marks = {
      ...(aside && { aside }),
      ...(next?.length && { next }),
      ...(done && { done }),
      ...(cutOff && { cutOff }),
    };
    messages.set(n, { n, at: iso(at), from, name, text: mask(text), ...marks, turn, ...raceMarks(event.entry, batch) });
  } else if (event.type === 'amended') {
    const message = messages.get(event.entry);
    if (!message) return;
    const { n, at, from, name } = message;
    if (event.change === 'deleted') return void messages.set(n, { n, at, from, name, text: '', deleted: true });
    message.text = mask(event.change.text ?? message.text);
    message.files = event.change.files?.map(({ name }) => mask(name)) ?? message.files;
  } else if (event.type === 'noted') {
    notes.push({ at: iso(batch.at), text: mask(event.note.text) });
  } else if (event.type === 'turn-began') {
    const { n, call, startedAt } = event.turn;
    const running = call.step ? runningFlow(before) : undefined;
    const step = running && { step: mask(running.step.name), round: running.progress.round };
    turns.set(n, {
      n,
      agent: call.seat,
      outcome: 'running',
      startedAt: iso(startedAt),
      ...step,
      attempt: attemptOfCall(call),
      ...(call.describes && { describes: true }),
    });
  } else if (event.type === 'checkpointed') {
    const { changes } = event;
    const known = changes && hasChanges(changes) ? { changes } : {};
    Object.assign(turns.get(event.turn) ?? {}, changes ? known : { changesUnknown: true });
  } else if (event.type === 'turn-ended' || event.type === 'used') {
    const turn = turns.get(event.turn);
    if (!turn) return;
    if (event.usage) turn.usage = usageOf(event.usage);
    if (event.type === 'turn-ended') {
      const error = event.failure && { kind: event.failure.kind, message: mask(event.failure.message) };
      Object.assign(turn, { outcome: event.outcome, ms: event.ms, error });
    }
    const wasCutOff = ('cutOff' in event && event.cutOff) || !['running', 'finished', 'failed'].includes(turn.outcome);
    if (turn.usage && (wasCutOff || event.usage?.incomplete)) turn.usageIncomplete = true;
  }
}

function trackEndings({ endings, mask }: TranscriptBuilder, { event, batch }: LogStep): void {
  const last = endings.at(-1);
  if (event.type === 'ended') {
    const { by: name, id } = event;
    endings.push({ at: iso(batch.at), by: name === undefined ? undefined : maskPerson({ id, name }, mask) });
  } else if (event.type === 'reopened' && last) {
    last.resumedAt = iso(batch.at);
    last.resumedBy = event.by && maskPerson(event.by, mask);
  }
}

// These two name each field, so that what the log gains does not become public by accident.
function usageOf({ input, cached, output, usd, unpricedTokens }: Usage): Usage {
  return { input, cached, output, usd, unpricedTokens };
}

function totalsOf(spent: Omit<SeatUsage, 'seat'>): UsageTotals {
  const { turns, ms, input, cached, output, usd, unpriced, unpricedTokens, unreported, cutOff } = spent;
  return { turns, ms, input, cached, output, ...(usd > 0 && { usd }), unpriced, unpricedTokens, unreported, cutOff };
}
