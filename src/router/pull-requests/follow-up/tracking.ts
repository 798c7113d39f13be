import { failedHold, hasTask } from '../../activity.ts';
import { contributionsOf, lastAuthor } from '../../commit-text/credits.ts';
import type { Draft } from '../../draft.ts';
import type { Input } from '../../inputs.ts';
import type { Person } from '../../model/chat.ts';
import type { FollowUp } from '../../model/pull-request.ts';
import { hasChanges } from '../../model/workspace.ts';
import type { RoomState } from '../../state.ts';
import { sendAnswers } from './answers.ts';
import { endIfOver } from './ending.ts';
import { changeFollowUp, changeRound, followUpOf } from './state.ts';

/** Keeps the follow-up in step with what an input has done to the room. `before` is the state that the input met. */
export function trackFollowUp(draft: Draft, before: RoomState, input: Input): void {
  if (!followUpOf(draft.state)) return beginFollowing(draft);
  trackPeople(draft, before, input);
  trackRound(draft, before, input);
  const { delivery } = draft.state.work;
  if (hasTask(before, 'push') && !hasTask(draft.state, 'push') && delivery?.stage === 'pushed')
    onPush(draft, delivery.commit, before.work.sending?.unasked === true);
  endIfOver(draft);
}

function beginFollowing(draft: Draft): void {
  const { pull, delivery } = draft.state.work;
  if (pull?.role !== 'author' || pull.followUp) return;
  const owners = ownersOf(draft.state);
  if (!owners) return;
  const followUp: FollowUp = {
    ...owners,
    ...(delivery?.stage === 'pushed' && { commit: delivery.commit }),
    handledRuns: [],
    comments: [],
    seen: [],
    numbered: 0,
    unsent: [],
    unasked: 0,
  };
  draft.changeWork({ pull: { ...pull, followUp } });
  draft.changeFloor({ run: 0 });
}

/** Who asked for the latest change that has not been undone, and its agent. With none, whoever opened the room. */
function ownersOf(state: RoomState): Pick<FollowUp, 'asker' | 'author'> | undefined {
  const contributions = contributionsOf(state, 'all');
  const last = contributions.findLast(({ people }) => people.length > 0)?.people[0] ?? state.members[0] ?? state.asker;
  const followUp = followUpOf(state);
  const asker = followUp && last?.id === followUp.replaced ? followUp.asker : last;
  const author = lastAuthor(state);
  return asker && { asker: personOf(asker), ...(author && { author }) };
}

function trackPeople(draft: Draft, before: RoomState, input: Input): void {
  const { events, state } = draft;
  const { round, halted, asker } = followUpOf(state) ?? {};
  const unread = (retry: boolean): void =>
    changeRound(draft, { asks: true, unread: round?.unread && { ...round.unread, retry } });
  const director = directorOf(draft, before, input);
  if (director) {
    if (halted === 'barred') changeFollowUp(draft, { asker: personOf(director), replaced: asker?.id });
    if (director.id === followUpOf(draft.state)?.replaced) changeFollowUp(draft, { replaced: undefined });
    changeFollowUp(draft, { directed: true, unasked: 0, halted: undefined, fetched: undefined });
    unread(true);
  } else if (events.some(({ type }) => type === 'ended')) unread(true);
  else if (events.some(({ type }) => type === 'reopened')) changeFollowUp(draft, { halted: undefined });
  else if (state.floor.cutOff && !before.floor.cutOff) {
    changeFollowUp(draft, { halted: 'stopped' });
    unread(false);
  }
}

/** Who has given the agents something to do, if anyone has. */
function directorOf({ events, floor }: Draft, before: RoomState, input: Input): Person | undefined {
  const wrote = events.some((event) => event.type === 'said' && event.entry.from === 'person' && !event.entry.aside);
  if (input.type === 'message') return wrote ? input.message.author : undefined;
  if (input.type !== 'click') return undefined;
  return wrote || (input.action.verb === 'send' && floor.offers.length < before.floor.offers.length)
    ? input.by
    : undefined;
}

function trackRound(draft: Draft, before: RoomState, input: Input): void {
  const { events, state } = draft;
  const round = followUpOf(state)?.round;
  const changed = events.some(
    (event) => event.type === 'checkpointed' && (!event.changes || hasChanges(event.changes)),
  );
  const isUndo = input.type === 'task-succeeded' && input.result.op === 'undo';
  const hasMoved = before.work.worker !== undefined && state.work.worker === undefined;
  // A fix alone changes no owner, but a person's work may be mixed into it.
  if ((changed && (!round || round.asks)) || isUndo || hasMoved) changeFollowUp(draft, ownersOf(state) ?? {});
  if (!round) return;
  if (changed) changeRound(draft, { changed });
  if (events.some((event) => event.type === 'turn-ended' && event.outcome === 'finished' && event.seat === round.seat))
    changeRound(draft, { unread: undefined });
  // A commit hook runs with the check, and may format the fix.
  const isTurnsOwn = input.type === 'task-succeeded' && ['checkpoint', 'check'].includes(input.result.op);
  const { version } = before.work;
  const isOthersChange = version !== undefined && state.work.version !== version && !isTurnsOwn;
  const hasFailed = input.type === 'task-failed' || failedHold(state) !== undefined;
  if (isOthersChange || hasFailed) changeRound(draft, { asks: true });
}

function onPush(draft: Draft, commit: string, isUnasked: boolean): void {
  const followUp = followUpOf(draft.state);
  if (!followUp) return;
  const { round, head, unasked, halted } = followUp;
  if (!isUnasked) draft.changeFloor({ run: 0 });
  const isNewHead = head?.commit !== commit;
  changeFollowUp(draft, {
    commit,
    ...(!isUnasked && { directed: undefined }),
    unasked: isUnasked ? unasked + 1 : 0,
    ...(!isUnasked && halted === 'stopped' && { halted: undefined }),
    ...(isNewHead && { pushed: { at: draft.now, over: head?.commit ?? followUp.commit } }),
    ...(isNewHead && { head: { commit, failed: [] }, failures: undefined, handledRuns: [] }),
  });
  if (round?.changed && !round.unread && round.post === undefined) sendAnswers(draft, commit);
}

function personOf({ id, name }: Person): Person {
  return { id, name };
}
