import { SYNC } from '../branches/incoming.ts';
import { contributionsOf, lastAuthor } from '../commit-text/credits.ts';
import { cancelDescribing } from '../commit-text/describing-turn.ts';
import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import { closeGate } from '../flows/gates.ts';
import { holdFlow } from '../flows/steps.ts';
import { distinct } from '../jobs/job.ts';
import type { Click } from '../model/buttons.ts';
import type { Person } from '../model/chat.ts';
import type { UndoRequest, UndoResult } from '../model/workspace.ts';
import { type Checkpoint, hasChanged, type TaskResult } from '../model/workspace-state.ts';
import { type Origin, placeOfPost, REMOVAL_TASKS, type Task } from '../state.ts';
import { pathWords } from '../text/format-changes.ts';
import { releaseHold } from '../turns/floor.ts';
import { addCheckpoint, CHECKPOINTS_KEPT, closeUndoQuestion, setVersion } from './checkpoints.ts';
import { startGitStatus } from './commit-and-push.ts';
import { lookForOwnEdits } from './own-edits.ts';
import { requireGit } from './prepare-folder.ts';
import { refuseIfBusy } from './refuse-if-busy.ts';

const NAMES_SHOWN = 10;

type Direction = UndoRequest['direction'];
type Asking = Pick<UndoRequest, 'direction' | 'confirmed'>;

/** These tasks change no file and no checkpoint, so an undo can wait behind them. */
const UNDO_WAITS_FOR: Task['op'][] = ['prepare', 'diff', 'offer', 'remember', ...REMOVAL_TASKS];

export function askForUndo(draft: Draft, direction: Direction, origin: Origin, confirmed?: string): void {
  if (!requireGit(draft) || refuseIfBusy(draft, direction, UNDO_WAITS_FOR)) return;
  closeUndoQuestion(draft, 'it was asked again');
  const { checkpoints, undone } = draft.state.work;
  const last = (direction === 'undo' ? checkpoints : undone)?.at(-1);
  if (!last)
    return draft.replyPrivately(
      direction === 'undo' ? 'No turn has changed a file, or none is left to undo.' : 'Nothing has been undone.',
    );
  if (last.kind === 'stuck') return askToSkipTurn(draft, last, origin);
  if (cancelDescribing(draft)) draft.changeWork({ due: null });
  const { turn, seat } = last;
  const before = last.kind === 'unrecorded' ? { before: last.before } : {};
  draft.startTask({ op: 'undo', direction, turn, seat, ...before, ...(confirmed && { confirmed }), ...origin });
}

export function onUndoClick(draft: Draft, { verb, ref, by }: Click): boolean {
  const { asking, checkpoints = [] } = draft.state.work;
  if (!asking || asking.post !== ref) return false;
  const { direction, confirmed } = asking;
  if (verb === 'confirm' && refuseIfBusy(draft, direction, UNDO_WAITS_FOR)) return true;
  const origin = { asker: by, place: placeOfPost(draft.state, asking.post) };
  closeUndoQuestion(draft, `${by.name} said ${verb === 'confirm' ? 'yes' : 'no'}`);
  if (verb === 'dismiss') {
    // Edits that the undo found have waited for this answer, which their check would have held up.
    if (draft.state.work.ownEdits) lookForOwnEdits(draft, origin);
    return true;
  }
  if (confirmed === undefined) draft.changeWork({ checkpoints: checkpoints.slice(0, -1) });
  askForUndo(draft, direction, origin, confirmed);
  return true;
}

export function onUndo(draft: Draft, done: TaskResult<'undo'>): void {
  const { direction, turn, seat, asker, place, result } = done;
  if (result.outcome === 'ask') return askToConfirm(draft, done, result);
  const { version = `the files after the ${direction} of turn ${turn}`, restored, left, kept } = result;
  const { checkpoints = [], undone = [] } = draft.state.work;
  const others = undone.filter((each) => each.turn !== turn);
  const stays = left.files > 0 ? `Could not be put back: ${pathWords(left, NAMES_SHOWN)}.` : '';
  const lost = `Its change to ${pathWords(left, NAMES_SHOWN)} cannot be put back.`;
  const stuck = { turn, seat, kind: 'stuck', what: lost } as const;
  if (direction === 'redo') {
    const { ownEdits } = draft.state.work;
    const reverted = ownEdits?.reverted.filter((each) => each !== turn) ?? [];
    draft.changeWork({ undone: others, ownEdits: ownEdits && { ...ownEdits, reverted } });
    addCheckpoint(draft, { turn, seat });
  } else {
    draft.changeWork({ checkpoints: checkpoints.filter((each) => each.turn !== turn) });
    if (restored.files > 0) draft.changeWork({ undone: [...others, { turn, seat }].slice(-CHECKPOINTS_KEPT) });
    if (left.files > 0) addCheckpoint(draft, stuck);
  }
  followAuthors(draft, done);
  setVersion(draft, version);
  if (restored.files > 0) {
    const what = `${asker.name} ${direction === 'undo' ? 'undid' : 'redid'} ${seat === SYNC ? seat : `${seat}'s last changes`}.`;
    const when = direction === 'undo' ? `before ${seat === SYNC ? seat : 'that turn'}` : 'before the undo';
    const back = direction === 'undo' ? '`/room redo` reverses this.' : '';
    const but = kept ? `The edits made outside any turn stay in ${pathWords(kept, NAMES_SHOWN)}.` : '';
    const tell = (...parts: string[]): string => parts.filter(Boolean).join(' ');
    draft.postNotice(place, tell(what, `Back as ${when}: ${pathWords(restored, NAMES_SHOWN)}.`, but, stays, back));
    const advice = direction === 'undo' ? 'Do not redo it unless asked.' : '';
    draft.tellAgents(tell(what, `These files are as they were ${when}: ${pathWords(restored)}.`, but, stays, advice));
    closeGate(draft, 'the files have changed since');
    reconsiderCheck(draft, what, asker);
  } else if (direction === 'undo' && left.files > 0) askToSkipTurn(draft, stuck, done);
  else
    draft.postNotice(place, `Nothing was ${direction}ne. ${stays || `No file differs from how that would leave it.`}`);
  if (draft.state.open && !runningFlow(draft.state)) startGitStatus(draft, done);
}

/** Pings, failed checks and conflicts go to those whose changes are still there. */
function followAuthors(draft: Draft, { turn, direction }: TaskResult<'undo'>): void {
  const open = contributionsOf(draft.state, 'uncommitted');
  const kept = (draft.state.work.toPing ?? []).filter(({ id }) => open.some(({ people }) => people[0]?.id === id));
  const back = direction === 'redo' ? open.find((each) => each.turn === turn)?.people[0] : undefined;
  const toPing = back ? distinct([...kept, back]) : kept;
  draft.changeWork({ author: lastAuthor(draft.state), toPing: toPing.length > 0 ? toPing : null });
  // Whatever passed the check before, no agent has seen these files with the edits in them.
  const { ownEdits, edited } = draft.state.work;
  if (ownEdits?.uncommitted.files && edited !== 'new')
    draft.changeWork({ edited: open.length === 0 ? 'last' : (edited ?? 'earlier') });
}

/** Closes a question about the check, which was about other files, unless the restored files are unchecked too. */
function reconsiderCheck(draft: Draft, what: string, by: Person): void {
  const { work } = draft.state;
  const { hold } = draft.floor;
  const hasEdits = work.ownEdits !== undefined && work.version !== work.base;
  const unchecked = (hasChanged(work) || hasEdits) && work.checked?.version !== work.version;
  draft.changeWork({ sentBack: null, unchecked: unchecked || null });
  if (hold?.kind !== 'check' || (unchecked && !hold.failing)) return;
  releaseHold(draft, 'the files have changed since');
  // Or the flow would go on as if its step had done the work.
  if (runningFlow(draft.state)) holdFlow(draft, what, { redo: true, by });
  else draft.explain(what, what);
}

function askToConfirm(draft: Draft, task: TaskResult<'undo'>, result: UndoResult & { outcome: 'ask' }): void {
  const { direction, seat } = task;
  const { seal, files, edited, kept, doubt } = result;
  const doubts = {
    shared: `People work in this folder too, so someone else may have changed these during ${seat}'s turn.`,
    unsure: `Some of this may have been changed while no agent ran, and so not by ${seat}.`,
  };
  const lines = [
    `Nothing was ${direction}ne yet.${files.files > 0 ? ` It would change ${pathWords(files)}.` : ''}`,
    doubt && doubts[doubt],
    edited.files > 0 &&
      `These have changed since ${direction === 'undo' ? 'that turn' : 'the undo'}: ${pathWords(edited)}.`,
    kept && `Only that turn's lines are taken back in ${pathWords(kept)}, where the edits made since will stay.`,
    `What it replaces is kept, and \`/room ${direction === 'undo' ? 'redo' : 'undo'}\` brings that back.`,
  ];
  const label = direction === 'undo' ? 'Undo' : 'Redo';
  ask(draft, task, lines.filter(Boolean).join('\n'), label, { direction, confirmed: seal });
}

function askToSkipTurn(draft: Draft, { seat, what }: Checkpoint & { kind: 'stuck' }, origin: Origin): void {
  const why =
    seat === SYNC
      ? 'The last change was a sync that can no longer be taken back.'
      : `The last turn to change files was ${seat}'s.`;
  const text = `Nothing was undone. ${why} ${what}`;
  const earlier = draft.state.work.checkpoints?.at(-2);
  if (!earlier) return draft.postNotice(origin.place, `${text} Ask an agent to mend it.`);
  const question = `${text} Ask an agent to mend it, or leave it and undo ${earlier.seat}'s turn before that.`;
  ask(draft, origin, question, 'Undo the turn before', { direction: 'undo' });
}

function ask(draft: Draft, { place }: Origin, text: string, label: string, asking: Asking): void {
  // The room has moved on while its files were read.
  if (!draft.state.open || draft.state.turns.length > 0) return draft.postNotice(place, text);
  const post = draft.ask(place, { text }, [
    [label, 'confirm'],
    ['Cancel', 'dismiss'],
  ]);
  draft.changeWork({ asking: { post, ...asking } });
}
