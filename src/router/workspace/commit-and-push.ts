import { isBusy, isRunning } from '../activity.ts';
import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import { closeJobFor } from '../jobs/closing.ts';
import type { Click } from '../model/buttons.ts';
import type { BotMessage } from '../model/views.ts';
import type { Branch } from '../model/workspace.ts';
import type { TaskResult, WorkspaceTask } from '../model/workspace-state.ts';
import { recordClosing } from '../questions/record-closing.ts';
import { type Origin, placeOfPost, REMOVAL_TASKS } from '../state.ts';
import { count, joinWithDots } from '../text/format.ts';
import { changeWords, checkWords, leftOutWords, pathWords, shortId, versionWords } from '../text/format-changes.ts';
import { closeCommitQuestion, setVersion } from './checkpoints.ts';

const SUBJECT_LENGTH = 72;

type StatusTask = WorkspaceTask<'offer' | 'diff'>;
type GitStatusResult = TaskResult<'offer' | 'diff'>;

/** Starts the task that asks git what there is to commit or push, if there may be anything. Returns whether it did. */
export function startGitStatus(draft: Draft, { asker, place }: Origin, ping = false): boolean {
  if (!draft.state.work.delivery) return false;
  draft.startTask({ op: 'offer', asker, place, ...(ping && { ping }) });
  return true;
}

/** Updates the room's delivery from git's status, and asks to commit or push if the agents have finished. */
export function onGitStatus(draft: Draft, found: GitStatusResult): void {
  const { op, version, branch, leftOut } = found;
  setVersion(draft, version);
  const { work } = draft.state;
  if (!branch || isBusy(draft.state, REMOVAL_TASKS) || runningFlow(draft.state)) return;
  if (branch.stage === 'changed') return askToCommit(draft, found, branch);
  if (branch.stage === 'committed') return askToPush(draft, found, branch);
  const isNews = op === 'offer' && work.delivery?.stage === 'changed';
  closeCommitQuestion(draft, "git's state has changed since");
  if (branch.stage === 'blocked') {
    draft.changeWork({ delivery: { stage: 'changed' } });
    draft.changeFloor({ doneIn: null });
    return postStatus(draft, found, `The work cannot be committed. ${branch.reason}`);
  }
  if (isNews && leftOut.length > 0) postStatus(draft, found, `There is nothing to commit.${leftOutWords(leftOut)}`);
  draft.changeWork({ delivery: branch.stage === 'pushed' ? branch : null, toPing: null });
}

/** Posts what git's status says where there is nothing to ask. After the agents' work, this is the closing post. */
export function postStatus(draft: Draft, task: StatusTask, text: string): void {
  const { work, settings } = draft.state;
  const checked = task.op === 'offer' && task.ping && work.checked && checkWords(work, settings.check);
  const whole = checked && !text.includes(checked) ? `${text}\nLast result: ${checked}.` : text;
  draft.post(task.place, { kind: 'notice', ...closingWords(draft, task, whole) });
}

export function onCommitClick(draft: Draft, { ref, by: asker }: Click): boolean {
  const { work, topic, id } = draft.state;
  const question = work.delivery?.stage === 'changed' ? work.delivery.offer : undefined;
  if (!question || question.post !== ref) return false;
  if (refuseIfRunning(draft, 'Commit')) return true;
  draft.changeWork({ delivery: { stage: 'changed' } });
  const message = `${subjectOf(topic)}\n\nApproved by ${asker.name} in Roomful room ${id}.`;
  draft.startTask({ op: 'commit', ...question, asker, place: placeOfPost(draft.state, ref), message });
  return true;
}

export function onPushClick(draft: Draft, { ref, by: asker }: Click): boolean {
  const { delivery } = draft.state.work;
  if (ref === undefined || delivery?.stage !== 'committed' || delivery.post !== ref) return false;
  if (refuseIfRunning(draft, 'Push')) return true;
  const { commit } = delivery;
  draft.changeWork({ delivery: { stage: 'committed', commit } });
  draft.startTask({ op: 'push', post: ref, commit, asker, place: placeOfPost(draft.state, ref) });
  return true;
}

export function onCommitted(draft: Draft, done: TaskResult<'commit'>): void {
  const { post, version, commit, asker } = done;
  const { work, settings, open } = draft.state;
  const text = `${asker.name} committed ${versionWords(version)} to ${work.checkout?.branch} as ${shortId(commit)}.`;
  draft.settle(post, text);
  draft.tellAgents(text);
  setVersion(draft, version);
  draft.changeWork({ delivery: { stage: 'committed', commit }, toPing: null });
  if (settings.remote !== undefined && open) startGitStatus(draft, done);
}

export function onPushed(draft: Draft, { post, commit, asker }: TaskResult<'push'>): void {
  const { work, settings } = draft.state;
  draft.settle(post, `${asker.name} pushed ${shortId(commit)} to ${work.checkout?.branch} on ${settings.remote}.`);
  draft.changeWork({ delivery: { stage: 'pushed', commit } });
}

/** Posts the host's words alone, since only it knows what the failure has left, and asks git again. */
export function onCommitOrPushFailed(draft: Draft, task: WorkspaceTask<'commit' | 'push'>, problem: string): void {
  const { op, post, asker, place } = task;
  recordClosing(draft, post, { outcome: 'failed', reason: problem });
  draft.settle(post, `${asker.name} asked to ${op} · that failed`);
  draft.postNotice(place, problem, { ping: [asker] });
  if (draft.state.open && draft.state.work.prepared) startGitStatus(draft, task);
}

function refuseIfRunning(draft: Draft, label: string): boolean {
  const running = isRunning(draft.state);
  if (running) draft.replyPrivately(`The files are being worked on. ${label} when that has finished.`);
  return running;
}

function askToCommit(draft: Draft, found: GitStatusResult, branch: Branch & { stage: 'changed' }): void {
  const { version, leftOut } = found;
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
  const question = { post: ask(draft, found, text, 'commit'), version, draft: branch.draft };
  draft.changeWork({ delivery: { stage: 'changed', offer: question } });
}

function askToPush(draft: Draft, found: GitStatusResult, branch: Branch & { stage: 'committed' }): void {
  const { op, leftOut } = found;
  const { work, settings } = draft.state;
  const { commit, commits, changes, takenBack, earlier } = branch;
  const known = work.delivery?.stage === 'committed' && work.delivery.commit === commit ? work.delivery : undefined;
  if (known?.post !== undefined) return;
  closeCommitQuestion(draft, 'that is out of date');
  draft.changeWork({ delivery: { stage: 'committed', commit } });
  const checked = checkWords(work, settings.check);
  const what = joinWithDots(count(commits, 'commit'), changeWords(changes), checked, reviewWords(draft));
  if (settings.remote === undefined) {
    if (!known && op === 'offer')
      postStatus(draft, found, `All is committed on ${work.checkout?.branch}: ${what}.${leftOutWords(leftOut)}`);
    return;
  }
  const lines = [
    `Push ${shortId(commit)} to ${work.checkout?.branch} on ${settings.remote}? ${what}.`,
    takenBack.files > 0 && `Its history also has changes to ${pathWords(takenBack)}, which a later commit takes back.`,
    earlier > 0 && `It also sends ${count(earlier, 'earlier commit')} that ${settings.remote} is not known to have.`,
  ];
  const text = lines.filter(Boolean).join('\n') + leftOutWords(leftOut);
  draft.changeWork({ delivery: { stage: 'committed', commit, post: ask(draft, found, text, 'push') } });
}

function reviewWords({ state }: Draft): string | false {
  return state.flow?.outcome === 'unapproved' && "the flow's reviewer did not approve";
}

/** Posts the Commit or Push question. That stays open through a new direction, so its End is tied to no hold. */
function ask(draft: Draft, found: GitStatusResult, text: string, verb: 'commit' | 'push'): number {
  const words = closingWords(draft, found, text);
  const label = verb === 'commit' ? 'Commit' : 'Push';
  const buttons = [draft.button(label, verb, draft.nextPost), draft.button('End', 'end')];
  return draft.post(found.place, { kind: 'question', ...words, buttons }, { keep: true });
}

/** After the agents' work, closes the job and pings whoever asked for the changes. After a click or a command, someone is there already. */
function closingWords(draft: Draft, task: StatusTask, words: string): Pick<BotMessage, 'text' | 'ping'> {
  const finished = draft.floor.doneIn !== undefined;
  if (finished) draft.changeFloor({ doneIn: null, rest: 'Finished' });
  const text = `${finished ? 'Finished. ' : ''}${words}`;
  if (task.op !== 'offer' || !task.ping) return { text };
  const { lead, ping } = closeJobFor(draft, draft.state.work.toPing ?? [task.asker]);
  draft.changeWork({ toPing: null });
  return { text: lead + text, ping };
}

export function subjectOf(topic: string): string {
  const line = /[^\s#].*/.exec(topic)?.[0].trim() ?? 'Work from a Roomful room';
  // Cut between words, so that a secret is whole or absent when it is masked.
  return line.length <= SUBJECT_LENGTH ? line : `${line.slice(0, SUBJECT_LENGTH).replace(/\s*\S*$/, '')}…`;
}
