import type { Choice, Draft } from '../draft.ts';
import { addNote } from '../jobs/job.ts';
import { WITHOUT_HISTORY } from '../model/buttons.ts';
import { LOCAL, type Message, type Place } from '../model/chat.ts';
import type { Reply } from '../model/views.ts';
import { openRace } from '../race/state.ts';
import {
  type FailedTurn,
  type Hold,
  memoryOf,
  type Origin,
  type RoomState,
  type SavedFile,
  type Seat,
  seatOf,
} from '../state.ts';
import { names } from '../text/format.ts';

const ECHOED = 3000;
const NO_MATCH = 'which matches no one in this room.';

type QuotaChoices = Pick<Hold & { kind: 'failed' }, 'retryAt' | 'spares'>;

export function identityOf(state: RoomState, name: string): Pick<Reply, 'name' | 'avatar' | 'tint'> {
  const { displayName = name, avatar, tint } = seatOf(state, name) ?? {};
  return { name: displayName, ...(avatar !== undefined && { avatar }), ...(tint !== undefined && { tint }) };
}

export function postReply(
  draft: Draft,
  seat: string,
  place: Place,
  body: Pick<Reply, 'markdown' | 'footer' | 'ping'>,
  turn?: number,
): void {
  draft.post(place, { kind: 'reply', ...identityOf(draft.state, seat), ...body }, { seat, turn });
}

/** Posts a copy that the room's host keeps. */
export function postCopy(draft: Draft, place: Place, { name, path }: SavedFile, caption: string): void {
  draft.post(place, { kind: 'file', fileName: name, caption, source: { copy: path } });
}

export function postAnnouncement(draft: Draft, { name, announcement }: Seat): void {
  if (announcement) postReply(draft, name, draft.state.place, { markdown: announcement });
}

/** Shows in the channel what was sent from outside it, as the bot's own plain text, which notifies nobody. */
export function echoToChannel(draft: Draft, { place, author, text, to }: Message): void {
  if (place.platform === LOCAL) return;
  // Cut between words, so that no secret is halved before it is masked.
  const opening = (): string => text.slice(0, text.slice(0, ECHOED).search(/\s\S*$/) + 1);
  const shown = text.length > ECHOED ? `${opening()}… (\`/room export\` has the rest)` : text;
  const title = `${author.name} wrote${to ? ` to ${to.join(', ')}` : ''}`;
  draft.post(place, { kind: 'notice', title, text: shown }, { echo: true });
}

export function reportUnknown(draft: Draft, place: Place, author: string, unknown: string[]): void {
  draft.postNotice(place, unknownNameWords(draft.state, author, unknown));
}

export function unknownNameWords({ seats, members, settings }: RoomState, author: string, unknown: string[]): string {
  const quoted = unknown.slice(0, 5).map((name) => `"${name}"`);
  const roster = `Agents here: ${names(seats)}. People: ${names([...members, ...settings.people])}.`;
  return `${author} named ${quoted.join(', ')}, ${NO_MATCH} ${roster}`;
}

/** Whether a notice is that of `reportUnknown`, which quotes a message. */
export function isUnknownNames(text: string): boolean {
  return text.includes(NO_MATCH);
}

/** Holds the queue and asks what to do about failed turns. */
export function holdFailed(draft: Draft, failures: FailedTurn[], quota: QuotaChoices = {}): void {
  const calls = failures.map(({ call: { again: _tried, withheld: _left, ...call } }) => call);
  const [first] = calls;
  if (!first) return;
  const text = failures.flatMap((failed) => failed.text || []).join('\n');
  const code = failures.flatMap(({ detail }) => detail || []).join('\n\n');
  const { away, worker } = draft.state.work;
  const choice = away ? `\nWait runs it again when ${worker} is back. ${movingWords(draft.state)}` : '';
  if (away) draft.changeWork({ stranded: draft.state.work.stranded ?? {} });
  const keepsFailing = !quota.spares && calls.some(({ seat }) => (memoryOf(draft.state, seat).failures ?? 0) > 2);
  const question = draft.ask(first.place, { text: text + choice, ping: [first.asker], ...(code !== '' && { code }) }, [
    [away ? 'Wait' : 'Retry', 'retry'],
    away === true && 'move',
    'skip',
    keepsFailing && ['Retry without earlier messages', 'retry', WITHOUT_HISTORY],
    ...(quota.spares ?? []).map(({ agent }, index): Choice => [`Give the seat to ${agent}`, 'swap', index]),
  ]);
  draft.changeFloor({ hold: { kind: 'failed', calls, ...quota }, question, why: `${text} The queue waits.` });
}

export function movingWords(state: RoomState): string {
  const { work, flow } = state;
  const race = openRace(state) ? ' The race begins again.' : '';
  const steps = flow && !flow.outcome ? ` The flow's finished steps are not taken again.${race}` : '';
  return `Move goes on at another worker, and leaves on ${work.worker} the agents' sessions, any attachments, the output folder, and every change that was not pushed. The agents catch up from the transcript.${steps}`;
}

const FILES_PER_REPLY = 10;

/** Has the files that a reply names copied, to be posted after it. */
export function attach(draft: Draft, { seat, place, asker }: Origin & { seat: string }, named: string[]): void {
  const paths = [...new Set(named)];
  if (paths.length > 0) draft.startTask({ op: 'collect', seat, place, asker, paths: paths.slice(0, FILES_PER_REPLY) });
  if (paths.length > FILES_PER_REPLY)
    addNote(draft, place, `${seat} attached ${paths.length} files. Only the first ${FILES_PER_REPLY} are posted.`);
}
