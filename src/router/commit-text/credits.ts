import type { Draft } from '../draft.ts';
import type { Person } from '../model/chat.ts';
import type { HookedMessage } from '../model/workspace.ts';
import { type RoomState, seatOf } from '../state.ts';
import { withoutUnseen } from '../text/without-unseen.ts';
import { cutTo } from './clean-text.ts';
import { type Contribution, changeText, textOf } from './commit-text.ts';
import { plainMessage, publicPath } from './plain-message.ts';

const LONGEST_NAME = 80;
const EDITED_NAMED = 5;
/** Where a platform gives no name, the id stands in: Slack's, or Discord's. */
const CHAT_ID = /^(?:[UWB](?=[A-Z]*\d)[A-Z\d]{7,}|\d{15,})$/;
const TRAILER = /^[A-Za-z][\w-]*: \S/;

/** The trailers that Roomful adds. */
const OWN_TRAILER = /^(?:(?:Requested|Assisted|Approved)-by|Edited-outside-Roomful):/i;

export function withoutOwnTrailers(text: string): string {
  return text
    .split('\n')
    .filter((line) => !OWN_TRAILER.test(line))
    .join('\n');
}

export function addContribution(draft: Draft, { people, ...contribution }: Omit<Contribution, 'agent'>): void {
  const { checkout, contributions = [], checkpoints = [] } = draft.state.work;
  if (checkout?.branch === undefined) return;
  const seat = seatOf(draft.state, contribution.seat);
  const hasModel = seat !== undefined && seat.command === undefined;
  const agent = hasModel && (['exec', seat.agent].includes(seat.type) ? seat.agent : `${seat.agent} (${seat.type})`);
  const added = { ...contribution, ...(agent && { agent }), people: people.map(({ id, name }) => ({ id, name })) };
  const all = [...contributions, added];
  // What is too old to be undone is kept only if no other such turn has the same credits.
  const oldest = checkpoints[0]?.turn ?? 0;
  const keyOf = ({ turn, agent, people, committed, pushed }: Contribution): string =>
    JSON.stringify(turn < oldest && !isUndone(draft.state, turn) ? [agent, people, committed, pushed] : turn);
  const kept = [...new Map(all.map((each) => [keyOf(each), each])).values()];
  draft.changeWork({ contributions: kept.sort((a, b) => a.turn - b.turn) });
}

/** The turns whose changes are in the next commit, or with `all` anywhere on the branch. Oldest first. */
export function contributionsOf(state: RoomState, scope: 'uncommitted' | 'all'): Contribution[] {
  const { contributions = [], ownEdits } = state.work;
  return contributions.filter(
    ({ turn, committed }) =>
      !isUndone(state, turn) && (committed ? scope === 'all' : !ownEdits?.reverted.includes(turn)),
  );
}

/** The agent of the latest change that has not been undone. */
export function lastAuthor(state: RoomState): RoomState['work']['author'] {
  const last = contributionsOf(state, 'all').findLast(({ access }) => access);
  return last?.access ? { seat: last.seat, access: last.access } : state.work.author;
}

/** The public names of those who asked for the changes, and of the agents that made them. */
export function creditsOf(state: RoomState, scope: 'uncommitted' | 'all'): { people: string[]; agents: string[] } {
  const contributions = contributionsOf(state, scope);
  return {
    people: publicNames(contributions.flatMap(({ people }) => people.map(({ name }) => name))),
    agents: publicNames(contributions.flatMap(({ agent }) => agent ?? [])),
  };
}

/** The files that people have edited themselves, in public words. */
export function editedFiles({ work }: RoomState, scope: 'uncommitted' | 'all'): string | undefined {
  const { files = 0, paths = [] } = work.ownEdits?.[scope] ?? {};
  const names = paths.slice(0, EDITED_NAMED).map((path) => cutTo(publicPath(path), LONGEST_NAME));
  return files === 0 ? undefined : names.join(', ') + (files > names.length ? ` and ${files - names.length} more` : '');
}

/** Call it once git has nothing left to commit, or has committed these `turns`. An undone turn may yet be redone into the next commit. */
export function closeCredits(draft: Draft, turns?: number[]): void {
  const open = contributionsOf(draft.state, 'uncommitted').filter(({ turn }) => turns?.includes(turn) ?? true);
  const { contributions } = draft.state.work;
  draft.changeWork({
    contributions: contributions?.map((each) => (open.includes(each) ? { ...each, committed: true } : each)),
  });
}

/** Call it once the remote has the room's last commit. */
export function recordPushed(draft: Draft): void {
  const sent = contributionsOf(draft.state, 'all').filter(({ committed }) => committed);
  const mark = (each: Contribution): Contribution => {
    const { pushed: _, ...rest } = each;
    return sent.includes(each) ? { ...rest, pushed: true } : rest;
  };
  draft.changeWork({ contributions: draft.state.work.contributions?.map(mark) });
}

/** Files a draft's text under its commit, for the pull request that may follow. */
export function recordCommit(draft: Draft, of: string | undefined, commit: string): void {
  if (of !== undefined) changeText(draft, of, { of: commit });
  closeCredits(draft);
  draft.changeWork({ typedTexts: null, hookedMessage: null });
}

/** A draft's whole message, as the repository's hooks have left it. */
export function commitMessage(state: RoomState, of: string | undefined, approver?: Pick<Person, 'name'>): string {
  const result = hookResult(state, of);
  return withCredits(state, result?.outcome === 'accepted' ? result.message : writtenMessage(state, of), approver);
}

export function messageForHooks(state: RoomState, of: string | undefined): string {
  return withCredits(state, writtenMessage(state, of));
}

/** What the hooks made of a draft's message, if they have read it as it is now. */
export function hookResult(state: RoomState, of: string | undefined): HookedMessage | undefined {
  const { hookedMessage } = state.work;
  return hookedMessage && hookedMessage.text === messageForHooks(state, of) ? hookedMessage.result : undefined;
}

/** An offer that an earlier release posted has no text. */
function writtenMessage(state: RoomState, of: string | undefined): string {
  return textOf(state, of)?.message ?? plainMessage({ files: 0, paths: [] });
}

/** No trailer has an e-mail address: a made-up one may be a stranger's on the forge, and a real one is not Roomful's to publish. */
function withCredits(state: RoomState, message: string, approver?: Pick<Person, 'name'>): string {
  const { people, agents } = creditsOf(state, 'uncommitted');
  // With no turn's changes beside them, the message itself is about the edits.
  const edited = people.length + agents.length > 0 && editedFiles(state, 'uncommitted');
  const trailers = [
    ...people.map((name) => `Requested-by: ${name}`),
    ...agents.map((name) => `Assisted-by: ${name}`),
    ...(edited ? [`Edited-outside-Roomful: ${edited}`] : []),
    ...publicNames(approver ? [approver.name] : []).map((name) => `Approved-by: ${name}`),
  ];
  // Git reads trailers only in the last paragraph.
  const last = message.split('\n\n').slice(1).at(-1);
  const gap = last?.split('\n').every((line) => TRAILER.test(line)) ? '\n' : '\n\n';
  return trailers.length === 0 ? message : message + gap + trailers.join('\n');
}

/** People choose their own names. One must not be an address, a mention, a link or a reference to an issue. */
export function publicName(name: string): string {
  const words = withoutUnseen(name)
    .replace(/(?<=\S)@\S*\.\S+|\b(?:https?:\/\/|www\.)\S*/gi, '')
    .replace(/[<>@#!`[\]\s]+/g, ' ')
    .trim();
  return words === '' || CHAT_ID.test(words) ? 'someone' : cutTo(words, LONGEST_NAME);
}

function publicNames(names: string[]): string[] {
  return [...new Set(names.map(publicName))];
}

/** A turn that could only partly be undone is in both lists. */
function isUndone({ work: { undone = [], checkpoints = [] } }: RoomState, n: number): boolean {
  return undone.some(({ turn }) => turn === n) && !checkpoints.some(({ turn }) => turn === n);
}
