import type { Access } from './agent.ts';
import type { Person, Place } from './chat.ts';
import type { Draft } from './draft.ts';
import type { Sighting } from './inputs.ts';
import { postCopy } from './posts.ts';
import { seatOf, type Turn } from './state.ts';
import { changeWords, type Diff, omissionWords, pathWords, versionWords, type Worked } from './work.ts';

const CHECKPOINTS_KEPT = 50;
/** A longer patch is posted as a file. */
const INLINE_PATCH = 1500;

/** Has the room's folder made ready, unless it is. Returns whether there is anything to wait for. */
export function prepareFolder(draft: Draft): boolean {
  const { settings, work, tasks } = draft.state;
  if (work.prepared || (settings.workspace ?? settings.folder) === undefined) return false;
  if (!tasks.some(({ op }) => op === 'prepare')) draft.assign({ op: 'prepare' });
  return true;
}

export function onPrepared(draft: Draft, { checkout }: Worked<'prepare'>): void {
  const { settings, work, place } = draft.state;
  if (settings.worktree && !checkout.git && !work.checkout)
    draft.tell(
      place,
      `Workspace ${settings.workspace} is not a git repository, so this room works in it directly, with no branch, diff or undo.`,
    );
  draft.changeWork({ checkout, prepared: true });
}

export function onShared(draft: Draft): void {
  if (draft.state.work.shared) return;
  draft.changeWork({ shared: true });
  const text = 'Another open room works in this same folder, so their changes can collide.';
  draft.tell(draft.state.place, `${text} With \`worktree: true\` in the config, each room gets its own.`);
  draft.tellAgents(`${text} Read a file again before you change it, and leave changes that are not yours.`);
}

export function noteSighting(draft: Draft, place: Place, { version, untracked }: Sighting): void {
  if (version !== undefined) draft.changeWork({ version, base: draft.state.work.base ?? version, untracked: null });
  if (untracked === undefined || draft.state.work.untracked) return;
  draft.changeWork({ untracked: true });
  draft.tell(place, `Changes cannot be tracked or undone for now. ${untracked}`);
}

/** Also after a turn that failed or was stopped, since that is when undo is wanted most. */
export function afterTurn(draft: Draft, { n, call, access, dispatched, before }: Turn, finished: boolean): void {
  const { seat, place } = call;
  if (!dispatched || !draft.state.work.prepared) return;
  if (before === undefined) return assumeChanged(draft, { turn: n, seat, access });
  if (access !== 'read-only' || !seatOf(draft.state, seat)?.enforced)
    draft.assign({ op: 'checkpoint', turn: n, seat, access, place, before, finished });
}

/** Where nothing can be compared, a turn that was free to write counts as having written. */
export function assumeChanged(
  draft: Draft,
  { turn, seat, access }: { turn: number; seat: string; access: Access },
): void {
  if (access !== 'read-only') noteChange(draft, seat, access, `the files after turn ${turn}`);
}

export function onCheckpoint(
  draft: Draft,
  { turn, seat, access, place, finished, version, changes }: Worked<'checkpoint'>,
): void {
  if (!changes) return;
  draft.emit({ type: 'checkpointed', turn, version, changes, ...(finished && { seat }) });
  draft.changeWork({ checkpoints: [...(draft.state.work.checkpoints ?? []), { turn, seat }].slice(-CHECKPOINTS_KEPT) });
  noteChange(draft, seat, access, version);
  const footed = draft.state.outbox.some((errand) => errand.op === 'post' && errand.turn === turn);
  if (!footed && draft.state.open)
    draft.tell(place, `${seat}'s turn changed ${changeWords(changes)}. \`/room undo\` takes that back.`);
}

export function askForDiff(draft: Draft, asker: Person, place: Place): void {
  if (hasVersions(draft)) draft.assign({ op: 'diff', asker, place });
}

export function postDiff(draft: Draft, place: Place, diff: Diff): void {
  const { version, changes, patch, file } = diff;
  if (!changes) return draft.tell(place, `This room has changed no file.${omissionWords(diff)}`);
  const text = `This room's changes: ${changeWords(changes)} · ${versionWords(version)}${omissionWords(diff)}`;
  if (file && patch.length > INLINE_PATCH) postCopy(draft, place, file, text);
  else draft.post(place, { kind: 'notice', text, code: patch.trimEnd() });
}

export function askForUndo(draft: Draft, asker: Person, place: Place): void {
  const { turns, tasks, work } = draft.state;
  if (!hasVersions(draft)) return;
  if (turns.length + tasks.length > 0)
    return draft.reply('The files are being worked on. Wait for that, or type `/room stop`, then undo.');
  const last = work.checkpoints?.at(-1);
  if (last) draft.assign({ op: 'undo', ...last, asker, place });
  else draft.reply('No turn has changed a file, or all have been undone.');
}

export function onUndone(draft: Draft, { turn, seat, asker, place, version, changes }: Worked<'undo'>): void {
  const { checkpoints = [] } = draft.state.work;
  draft.changeWork({
    checkpoints: checkpoints.filter((each) => each.turn !== turn),
    sentBack: null,
    uncommitted: true,
  });
  moveTo(draft, version);
  const what = `${asker.name} undid ${seat}'s last changes.`;
  draft.tell(place, `${what} Back as before that turn: ${pathWords(changes)}.`);
  draft.tellAgents(
    `${what} These files are as they were before that turn: ${pathWords(changes)}. Do not redo it unless asked.`,
  );
}

/** Notes today's version. An offer to commit another one dies. */
export function moveTo(draft: Draft, version: string): void {
  const { offer } = draft.state.work;
  draft.changeWork({ version });
  if (!offer || !('version' in offer) || offer.version === version) return;
  draft.settle(offer.post, `Offered to commit ${versionWords(offer.version)} · the files have changed since`);
  draft.changeWork({ offer: null });
}

function noteChange(draft: Draft, seat: string, access: Access, version: string): void {
  draft.changeWork({
    author: { seat, access },
    unchecked: true,
    sentBack: null,
    uncommitted: true,
    ...(access !== 'full' && { guarded: true }),
  });
  moveTo(draft, version);
}

function hasVersions(draft: Draft): boolean {
  const { work, settings } = draft.state;
  if (work.checkout?.git) {
    prepareFolder(draft);
    return true;
  }
  const untouched = !work.checkout && (settings.workspace ?? settings.folder) !== undefined;
  draft.reply(
    untouched
      ? 'No agent has had a turn yet, so nothing has changed.'
      : "This room's folder is not a git repository, so its changes are not tracked.",
  );
  return false;
}
