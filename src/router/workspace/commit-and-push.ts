import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import { button } from '../model/buttons.ts';
import type { Person } from '../model/chat.ts';
import type { BotMessage } from '../model/views.ts';
import type { Branch } from '../model/workspace.ts';
import type { TaskResult, WorkspaceTask } from '../model/workspace-state.ts';
import { type Origin, REMOVAL_TASKS } from '../state.ts';
import { count, joinWithDots } from '../text/format.ts';
import { changeWords, checkWords, leftOutWords, pathWords, shortId, versionWords } from '../text/format-changes.ts';
import { closeCommitQuestion, setVersion } from './checkpoints.ts';

const SUBJECT_LENGTH = 72;

type Found = TaskResult<'offer' | 'diff'>;

/** Starts the task that asks git what there is to commit or push, if there may be anything. Returns whether it did. */
export function startGitStatus(draft: Draft, { asker, place }: Origin): boolean {
  if (!draft.state.work.delivery) return false;
  draft.startTask({ op: 'offer', asker, place });
  return true;
}

/** Brings the room's delivery in line with git, and offers its next step if the agents are at rest. */
export function onGitStatus(draft: Draft, found: Found): void {
  const { op, place, version, branch, leftOut } = found;
  setVersion(draft, version);
  const { turns, tasks, work } = draft.state;
  const busy = turns.length > 0 || tasks.some((task) => !REMOVAL_TASKS.includes(task.op));
  if (!branch || busy || runningFlow(draft.state)) return;
  if (branch.stage === 'changed') return offerCommit(draft, found, branch);
  if (branch.stage === 'committed') return offerPush(draft, found, branch);
  const isNews = op === 'offer' && work.delivery?.stage === 'changed';
  closeCommitQuestion(draft, "git's state has changed since");
  if (branch.stage === 'blocked') {
    draft.changeWork({ delivery: { stage: 'changed' } });
    draft.changeFloor({ doneIn: null });
    return draft.postNotice(place, `The work cannot be committed. ${branch.reason}`);
  }
  draft.changeWork({ delivery: branch.stage === 'pushed' ? branch : null });
  if (isNews && leftOut.length > 0) draft.postNotice(place, `There is nothing to commit.${leftOutWords(leftOut)}`);
}

/** Returns false for a button that no longer works. */
export function onShipClick(draft: Draft, verb: 'commit' | 'push', ref: number | undefined, asker: Person): boolean {
  const { work, turns, tasks, topic, id, place: home, shown } = draft.state;
  const { delivery } = work;
  const offer = verb === 'commit' && delivery?.stage === 'changed' ? delivery.offer : undefined;
  const commit =
    verb === 'push' && delivery?.stage === 'committed' && delivery.post === ref ? delivery.commit : undefined;
  if (ref === undefined || (offer?.post !== ref && commit === undefined)) return false;
  if (turns.length > 0 || tasks.some(({ op }) => op === 'check')) {
    draft.replyPrivately(
      `The files are being worked on. ${verb === 'commit' ? 'Commit' : 'Push'} when that has finished.`,
    );
    return true;
  }
  const origin = { asker, place: shown.find(({ post }) => post === ref)?.place ?? home };
  if (commit !== undefined) {
    draft.changeWork({ delivery: { stage: 'committed', commit } });
    draft.startTask({ op: 'push', post: ref, commit, ...origin });
  } else if (offer) {
    draft.changeWork({ delivery: { stage: 'changed' } });
    const message = `${subjectOf(topic)}\n\nApproved by ${asker.name} in Roomful room ${id}.`;
    draft.startTask({ op: 'commit', ...offer, ...origin, message });
  }
  return true;
}

export function onCommitted(draft: Draft, worked: TaskResult<'commit'>): void {
  const { post, version, commit, asker } = worked;
  const { work, settings, open } = draft.state;
  const done = `${asker.name} committed ${versionWords(version)} to ${work.checkout?.branch} as ${shortId(commit)}.`;
  draft.settle(post, done);
  draft.tellAgents(done);
  setVersion(draft, version);
  draft.changeWork({ delivery: { stage: 'committed', commit } });
  if (settings.remote !== undefined && open) startGitStatus(draft, worked);
}

export function onPushed(draft: Draft, { post, commit, asker }: TaskResult<'push'>): void {
  const { work, settings } = draft.state;
  draft.settle(post, `${asker.name} pushed ${shortId(commit)} to ${work.checkout?.branch} on ${settings.remote}.`);
  draft.changeWork({ delivery: { stage: 'pushed', commit } });
}

/** Only the host can say what a failure has left, so its words stand alone, and git is asked afresh. */
export function onCommitOrPushFailed(draft: Draft, chore: WorkspaceTask<'commit' | 'push'>, problem: string): void {
  const { op, post, asker, place } = chore;
  draft.settle(post, `${asker.name} asked to ${op} · that failed`);
  draft.post(place, { kind: 'notice', text: problem, ping: [asker] });
  if (draft.state.open && draft.state.work.prepared) startGitStatus(draft, chore);
}

function offerCommit(draft: Draft, { place, version, leftOut }: Found, branch: Branch & { stage: 'changed' }): void {
  const { work, settings } = draft.state;
  if (work.delivery?.stage === 'changed' && work.delivery.offer?.draft === branch.draft) return;
  closeCommitQuestion(draft, 'that is out of date');
  draft.changeWork({ delivery: { stage: 'changed' } });
  if (draft.floor.hold) return;
  const { changes, merges, replaces, commits } = branch;
  const what = joinWithDots(
    changeWords(changes),
    merges.length > 0 && `a merge of ${merges.map(shortId).join(', ')}`,
    `branch ${work.checkout?.branch}`,
    versionWords(version),
    checkWords(work, settings.check),
    reviewWords(draft),
  );
  const text = [
    `Not committed yet: ${what}. \`/room diff\` shows it.`,
    commits > 0 ? `\nIt goes on top of ${count(commits, 'commit')} that nobody has approved.` : '',
    replaces > 0 ? `\nIt takes the place of ${count(replaces, 'commit')} with what \`setup\` wrote.` : '',
    leftOutWords(leftOut),
  ].join('');
  const offer = { post: ask(draft, place, text, 'commit'), version, draft: branch.draft };
  draft.changeWork({ delivery: { stage: 'changed', offer } });
}

function offerPush(draft: Draft, { op, place, leftOut }: Found, branch: Branch & { stage: 'committed' }): void {
  const { work, settings } = draft.state;
  const { commit, commits, changes, takenBack, earlier } = branch;
  const known = work.delivery?.stage === 'committed' && work.delivery.commit === commit ? work.delivery : undefined;
  if (known?.post !== undefined) return;
  closeCommitQuestion(draft, 'that is out of date');
  draft.changeWork({ delivery: { stage: 'committed', commit } });
  const what = joinWithDots(
    count(commits, 'commit'),
    changeWords(changes),
    checkWords(work, settings.check),
    reviewWords(draft),
  );
  if (settings.remote === undefined) {
    if (!known && op === 'offer')
      draft.postNotice(place, `All is committed on ${work.checkout?.branch}: ${what}.${leftOutWords(leftOut)}`);
    return;
  }
  const text = [
    `Push ${shortId(commit)} to ${work.checkout?.branch} on ${settings.remote}? ${what}.`,
    takenBack.files > 0
      ? `\nIts history also has changes to ${pathWords(takenBack)}, which a later commit takes back.`
      : '',
    earlier > 0
      ? `\nIt also sends ${count(earlier, 'earlier commit')} that ${settings.remote} is not known to have.`
      : '',
    leftOutWords(leftOut),
  ].join('');
  draft.changeWork({ delivery: { stage: 'committed', commit, post: ask(draft, place, text, 'push') } });
}

function reviewWords({ state }: Draft): string | false {
  return state.flow?.outcome === 'unapproved' && "the flow's reviewer did not approve";
}

/** Unlike a hold's question, it outlives a new direction, so its End is the room's own. */
function ask(draft: Draft, place: Origin['place'], text: string, verb: 'commit' | 'push'): number {
  const { id: room, errands } = draft.state;
  const finished = draft.floor.doneIn !== undefined;
  const buttons = [
    button(verb === 'commit' ? 'Commit' : 'Push', { verb, room, ref: errands + 1 }),
    button('End', { verb: 'end', room }),
  ];
  if (finished) draft.changeFloor({ doneIn: null, rest: 'Finished' });
  const panel: BotMessage = { kind: 'question', text: `${finished ? 'Finished. ' : ''}${text}`, buttons };
  return draft.post(place, panel, { keep: true });
}

export function subjectOf(topic: string): string {
  const line = /[^\s#].*/.exec(topic)?.[0].trim() ?? 'Work from a Roomful room';
  // Cut between words, so that a secret is whole or absent when it is masked.
  return line.length <= SUBJECT_LENGTH ? line : `${line.slice(0, SUBJECT_LENGTH).replace(/\s*\S*$/, '')}…`;
}
