import type { Input } from '../../router/inputs.ts';
import type { ChannelNote, TurnNotes } from '../../router/memory/channel-note.ts';
import { type RememberResult, type RememberTask, shownProposal } from '../../router/memory/proposals.ts';
import type { Place } from '../../router/model/chat.ts';
import type { RoomState } from '../../router/state.ts';
import { isFull } from '../../store/channel-notes.ts';
import { DAMAGED } from '../../store/records.ts';
import { hasOwnAllowList, mayUse } from '../inbound/access.ts';
import type { RoomDeps } from '../loop/room-deps.ts';
import type { PlatformDeps } from '../platform-deps.ts';

/** Reads the notes for a turn that is about to get its prompt. */
export async function readTurnNotes(deps: RoomDeps): Promise<TurnNotes> {
  const { loop, services } = deps;
  const { place } = loop.state;
  const all = await loop.retryUntilStored(() => services.store.channelNotes.at(place));
  if (all === DAMAGED) return { notes: [], leftOut: [], damaged: true };
  const leftOut = await leftOutOf(deps, loop.state, all);
  const mayBeFull = isFull(all, undefined) || isFull(all, place.thread);
  const full = mayBeFull && isFull(all, await privateThreadOf(deps, place));
  return { notes: all.filter(({ n }) => !leftOut.includes(n)), leftOut, ...(full && { full }) };
}

/** Keeps the proposal that a person has pressed Remember on. */
export async function runRememberTask(deps: RoomDeps, task: RememberTask & { id: number }): Promise<Input> {
  const { loop, services } = deps;
  const proposal = shownProposal(loop.state, task.post);
  let result: RememberResult = { kind: 'erased' };
  if (proposal) {
    const { text, place } = proposal;
    // The proposal was shown with the same mask.
    const note = { text: services.mask(text), by: task.by, cause: `${loop.state.id}/${task.post}` };
    const change = { place, thread: await privateThreadOf(deps, place), at: services.clock.now() };
    result = await loop.retryUntilStored(() => services.store.channelNotes.add(note, change));
  }
  return { type: 'remembered', task: task.id, result };
}

/** The numbers of the notes whose authors may not use the room's workspace, where that has an `allow` of its own. */
export async function leftOutOf(
  deps: PlatformDeps,
  { place, settings }: RoomState,
  notes: ChannelNote[],
): Promise<number[]> {
  if (!hasOwnAllowList(deps.services.config, settings)) return [];
  const allowed = new Map<string, boolean>();
  for (const { by } of notes)
    if (!allowed.has(by.id)) allowed.set(by.id, await mayUse(deps, { author: by, place }, settings));
  return notes.filter(({ by }) => !allowed.get(by.id)).map(({ n }) => n);
}

/** The place's thread, if some who can read its channel cannot read that. */
export async function privateThreadOf({ sender }: PlatformDeps, place: Place): Promise<string | undefined> {
  return (await sender.platform.isPrivateThread?.(place)) ? place.thread : undefined;
}
