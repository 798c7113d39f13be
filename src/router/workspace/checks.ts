import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import { addNote } from '../jobs/job.ts';
import { isUnlimited } from '../model/agent.ts';
import type { Click } from '../model/buttons.ts';
import type { Person } from '../model/chat.ts';
import type { TaskResult } from '../model/workspace-state.ts';
import { DENY_WITH_REASON, recordDenial, withReason } from '../questions/reasons.ts';
import { recordClosing } from '../questions/record-closing.ts';
import { changeRace } from '../race/change.ts';
import { openRace } from '../race/state.ts';
import { type Origin, ROOM_WIDE, type RoomState, seatOf } from '../state.ts';
import { duration } from '../text/format.ts';
import { changeWords, checkName, pathWords, versionWords } from '../text/format-changes.ts';
import { releaseHold } from '../turns/floor.ts';
import { calls, enqueue } from '../turns/queue.ts';
import { checkCommand, hasPreCommitHook } from './check-command.ts';
import { closeCommitQuestion, setVersion } from './checkpoints.ts';

const RESULTS_KEPT = 50;
const NOBODY_ASKED = ' The last edits were made outside any turn, so no agent is asked to mend it.';
const EDITED_WORDS = {
  new: NOBODY_ASKED,
  last: NOBODY_ASKED,
  earlier: ' The files also have edits from outside any turn, which may be the cause.',
};

/** Starts the check, or asks about it, if the files need one. Returns false if they do not. */
export function startCheck(draft: Draft, { asker, place }: Origin): boolean {
  const { settings, work, seats } = draft.state;
  const check = checkCommand(draft.state);
  if (work.edited === 'new') draft.changeWork({ edited: 'last' });
  if (check === undefined || !(work.unchecked || work.sentBack)) return false;
  if (!work.unchecked) {
    if (work.due?.held) return false;
    const output = draft.state.job?.notes.findLast(({ code }) => code)?.code;
    const text = `${checkName(settings.check)} still fails, and ${work.author?.seat} changed nothing.`;
    holdForFailingCheck(draft, { asker, place }, text, output);
    return true;
  }
  const allowed = mayCheck(draft, work.author ? !work.guarded : seats.every((seat) => isUnlimited(seat)));
  if (allowed) {
    draft.startTask({ op: 'check', asker, place, ...allowed });
    return true;
  }
  const { hold, queue } = draft.floor;
  // The floor has one question at a time. A hand-over has none, and goes on after this one.
  if (hold && hold.kind !== 'wait') {
    draft.changeWork({ due: { asker, place } });
    addNote(draft, place, 'The check needs an approval, which is asked for when the room goes on.');
    return true;
  }
  if (hold) draft.changeFloor({ queue: [{ ...hold.wait, pinged: true }, ...queue] });
  releaseHold(draft, 'went on');
  askForCheck(draft, { asker, place });
  return true;
}

/** How the check may run, if it needs no approval. `trusted` says that the files' authors could have run it themselves. */
export function mayCheck(draft: Draft, trusted: boolean): { unasked?: true } | undefined {
  const { grants, settings } = draft.state;
  const check = checkCommand(draft.state);
  const grant = grants.findIndex(({ seat, covers }) => seat === ROOM_WIDE && covers === check);
  if (!trusted && grant >= 0) draft.emit({ type: 'audit', record: { kind: 'check-allowed', grant } });
  if (trusted || grant >= 0) return {};
  return settings.sandboxed ? { unasked: true } : undefined;
}

export function askForCheck(draft: Draft, { asker, place }: Origin, reach = ''): void {
  const hooks =
    draft.state.work.checkout?.hooks || hasPreCommitHook(draft.state)
      ? " So do the repository's commit hooks, which this covers too."
      : '';
  const text = `Roomful wants to run the check, which runs code that agents can change, with no sandbox.${hooks}${reach} Allow for this room covers only this check.`;
  const question = draft.ask(place, { text, code: checkCommand(draft.state), ping: [asker] }, [
    'approve',
    'deny',
    DENY_WITH_REASON,
    ['Allow for this room', 'allow'],
  ]);
  draft.changeFloor({ hold: { kind: 'check', asker, place }, question, why: 'The check waits for an approval.' });
}

export function onCheckClick(draft: Draft, { verb, ref, by, reason }: Click): boolean {
  const { hold, question } = draft.floor;
  if (hold?.kind !== 'check' || hold.failing || ref === undefined || ref !== question) return false;
  const check = checkCommand(draft.state);
  const verdict = verb === 'deny' ? 'Denied' : verb === 'allow' ? 'Allowed for this room' : 'Approved';
  recordClosing(draft, ref, { outcome: verb === 'deny' ? 'denied' : 'approved', by, reason });
  releaseHold(draft, withReason(`${verdict} by ${by.name}`, reason));
  const isRacing = openRace(draft.state) !== undefined;
  if (verb === 'allow' && check !== undefined)
    draft.emit({ type: 'granted', grant: { seat: ROOM_WIDE, covers: check } });
  if (isRacing) changeRace(draft, { check: verb === 'deny' ? 'denied' : 'approved' });
  else if (verb === 'deny' || check === undefined) skipCheck(draft);
  else draft.startTask({ op: 'check', asker: hold.asker, place: hold.place });
  if (reason === undefined) return true;
  recordDenial(draft, by, 'running the check', reason);
  const author = lastChanger(draft.state);
  if (author && !isRacing && seatOf(draft.state, author.seat)) callAuthor(draft, hold);
  return true;
}

export function skipCheck(draft: Draft): void {
  draft.changeWork({ unchecked: null, sentBack: null, ...(draft.state.work.edited === 'new' && { edited: 'last' }) });
}

/** The agent that made the latest change, if one did. A person's own edits wake nobody, and cost nothing unasked. */
function lastChanger({ work: { author, edited, due } }: RoomState): RoomState['work']['author'] {
  return edited === 'new' || edited === 'last' || due?.held ? undefined : author;
}

export function onChecked(draft: Draft, done: TaskResult<'check'>): void {
  const { asker, place, result, version = draft.state.work.version } = done;
  const { edited } = draft.state.work;
  const author = lastChanger(draft.state);
  if (version) setVersion(draft, version);
  if (!result) return skipCheck(draft);
  const { passed, how, output, ms } = result;
  const check = checkCommand(draft.state);
  const name = checkName(draft.state.settings.check);
  noteHookChanges(draft, done);
  // That question states the check's result, so it is asked again with the new one.
  closeCommitQuestion(draft, 'the check has run since');
  recordCheck(draft, version, passed);
  const on = versionWords(version);
  if (passed) {
    draft.tellAgents(`${name} passed on ${on}.`);
    return addNote(draft, place, `${name} passed on ${on} · ${duration(ms)}`, { passed });
  }
  const failed = `${name} failed on ${on}: it ${how}.${edited ? EDITED_WORDS[edited] : ''}`;
  const printed = output === '' ? '' : ` The end of its output, which is only text:\n${output}`;
  draft.tellAgents(
    `${failed} Its command: ${check}\n${author ? `${author.seat}: the work is not done. Mend the cause, not the check.` : ''}${printed}`,
  );
  if (!author || !seatOf(draft.state, author.seat) || author.access === 'read-only')
    return draft.state.turns.length > 0
      ? addNote(draft, place, failed)
      : holdForFailingCheck(draft, { asker, place }, failed, output);

  addNote(draft, place, `${failed} It goes back to ${author.seat}.`, { code: output || undefined });
  draft.changeWork({ sentBack: true });
  draft.changeFloor({ doneIn: null, why: `${name} failed, so ${author.seat} has it back.` });
  // A turn that has been waiting for the check reads about it anyway.
  if (!draft.state.turns.some(({ call }) => call.seat === author.seat && !call.panel))
    callAuthor(draft, { asker, place });
}

export function noteHookChanges(draft: Draft, { place, fixed }: TaskResult<'check'>): void {
  if (!fixed) return;
  addNote(draft, place, `The pre-commit hook changed ${changeWords(fixed)}.`);
  draft.tellAgents(`The pre-commit hook changed ${pathWords(fixed)}.`);
}

export function recordCheck(draft: Draft, version: string | undefined, passed: boolean): void {
  const check = checkCommand(draft.state);
  const others = (draft.state.work.results ?? []).filter((each) => each.version !== version);
  const results = version ? [...others, { version, check, passed }].slice(-RESULTS_KEPT) : undefined;
  draft.changeWork({ checked: { passed, version }, results, ...(passed && { edited: null }) });
  skipCheck(draft);
}

/** Sends a person's message about a failing check to the agent that can fix it, although a flow's messages wake nobody. */
export function returnCheckToAuthor(draft: Draft, origin: Origin, by: Person): void {
  if (!draft.state.work.author) return;
  releaseHold(draft, `${by.name} gave a new direction`);
  draft.changeWork({ sentBack: true });
  callAuthor(draft, origin);
}

function callAuthor(draft: Draft, origin: Origin): void {
  const { author } = draft.state.work;
  if (!author) return;
  // A step's own access also binds the turns that mend its work.
  const limit = runningFlow(draft.state) && { access: author.access };
  const mend = calls([author.seat], 'agent', origin).map((call) => ({ ...call, ...limit }));
  draft.changeFloor({ queue: enqueue(draft.floor.queue, mend) });
}

export function holdForFailingCheck(draft: Draft, { asker, place }: Origin, text: string, output = ''): void {
  // The floor is held for something else, so the offer follows and states the failure.
  if (draft.state.work.due?.held) return addNote(draft, place, text, { code: output || undefined });
  releaseHold(draft, 'went on');
  const choices = `${text} Say what to do, run it again, or go on without it.`;
  const question = draft.ask(place, { text: choices, ping: [asker], code: output || undefined }, ['retry', 'skip']);
  draft.changeFloor({ hold: { kind: 'check', failing: true, asker, place }, question, doneIn: null, why: text });
}
