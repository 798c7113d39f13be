import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import type { Person } from '../model/chat.ts';
import { type DatedUsage, dayOf } from '../model/usage.ts';
import { memoryOf, seatOf } from '../state.ts';
import { cost, count, joinWithDots } from '../text/format.ts';
import { withPrice } from '../turns/budget.ts';
import { releaseHold } from '../turns/floor.ts';
import { spentOf } from '../turns/spending.ts';
import { waitsForAnswer } from '../turns/waiting.ts';
import { checkCommand } from '../workspace/check-command.ts';
import { setVersion, unknownVersion } from '../workspace/checkpoints.ts';
import { lookForOwnEdits } from '../workspace/own-edits.ts';
import type { Takeover, TerminalRecord } from './state.ts';

type Closing = Takeover & { stage: 'closing' };

/** Gives the room the floor again, with what was said and spent in the terminal. The CLI has ended by now. */
export function handBack(draft: Draft, takeover: Closing, record: TerminalRecord, version?: string): void {
  const { by, seat, why, staysPaused } = takeover;
  const { open, place, tasks, work } = draft.state;
  // A message that was deleted meanwhile is in the session, and what was said there may repeat it.
  const isErased = tasks.some((task) => task.op === 'erase' && task.seats.includes(seat));
  const isNewSession = !isErased && record.session !== memoryOf(draft.state, seat).session;
  const usage = usageOf(draft, takeover, record);
  const said = record.messages.length + record.omitted;
  const kept = isErased ? 'left out, since a deleted message is in that session' : 'added to the transcript';
  const figures = joinWithDots(
    said > 0 && `${count(record.messages.length, 'message')} ${kept}`,
    usage && cost(usage.used),
  );
  const text = [
    why,
    figures && `${figures}.`,
    record.problem !== undefined && `Not all that was said and spent there could be read: ${record.problem}`,
    open && (staysPaused ? 'The room stays paused until `/room resume`.' : 'The room has the floor again.'),
    open && waitsForAnswer(draft.state) && 'It still waits for an answer in the room.',
  ]
    .filter(Boolean)
    .join(' ');
  if (!isErased) addMessages(draft, takeover, record);
  draft.dropTasks('takeover');
  draft.emit({ type: 'handed-back', text, usage, session: isNewSession ? record.session : undefined });
  draft.postNotice(place, text);
  if (!open) return;
  draft.changeFloor({ paused: staysPaused });
  draft.explain(`${by.name} handed the room back`);
  if (!work.prepared) return;
  if (work.checkout?.branch !== undefined) return lookForOwnEdits(draft, { asker: by, place });
  // Where nothing can be compared, an agent that was free to write counts as having written.
  const mayHaveWritten = usage !== undefined && seatOf(draft.state, seat)?.access !== 'read-only';
  if (version === undefined ? mayHaveWritten : version !== work.version)
    checkInPlace(draft, by, version ?? unknownVersion(draft.state.turnsBegun));
}

/** With no worktree the room looks for no own edits. These get a check all the same, whose failure wakes no agent. */
function checkInPlace(draft: Draft, asker: Person, version: string): void {
  setVersion(draft, version);
  if (checkCommand(draft.state) === undefined) return;
  if (draft.floor.hold?.kind === 'check') releaseHold(draft, 'the files have changed since');
  const due = !runningFlow(draft.state) && { due: { asker, place: draft.state.place } };
  draft.changeWork({ edited: 'new', unchecked: true, sentBack: null, ...due });
}

/** The agent can write its own session, so what that gives as the person's words has no more authority than context. */
function addMessages(draft: Draft, { by, seat }: Closing, { messages, omitted }: TerminalRecord): void {
  if (messages.length === 0) return;
  const left = omitted > 0 ? `, without the first ${count(omitted, 'message')}` : '';
  const text = `${by.name} worked with ${seat} in a terminal. This is what its session has of that${left}.`;
  const common = { at: draft.now, terminal: seat };
  draft.addEntry({ ...common, from: 'room', name: 'Roomful', text });
  for (const { from, text } of messages)
    draft.addEntry({
      ...common,
      text,
      ...(from === 'agent' ? { from, name: seat } : { from: 'context', name: by.name }),
    });
}

function usageOf({ state, now }: Draft, { by, seat: name }: Closing, record: TerminalRecord): DatedUsage | undefined {
  const { usage, messages, problem } = record;
  if (!usage && messages.length === 0 && problem === undefined) return undefined;
  const { id: room, place, settings, turnsBegun } = state;
  const seat = seatOf(state, name);
  const workspace = settings.workspace ?? settings.folder;
  return {
    day: dayOf(now),
    used: {
      room,
      turn: turnsBegun + 1,
      agent: seat?.agent ?? name,
      person: { id: by.id, name: by.name },
      ...(workspace !== undefined && { workspace }),
      platform: place.platform,
      channel: place.channel,
      ...spentOf(usage && withPrice(usage, seat?.picked === undefined ? seat?.price : undefined)),
      turns: 1,
      unreported: Number(!usage),
      cutOff: Number(usage !== undefined && (usage.incomplete === true || problem !== undefined)),
    },
  };
}
