import type { Choice, Draft } from '../draft.ts';
import { closeJobFor } from '../jobs/closing.ts';
import type { BotMessage } from '../model/views.ts';
import type { Branch, Unsent } from '../model/workspace.ts';
import type { TaskResult, WorkspaceTask } from '../model/workspace-state.ts';
import { count } from '../text/format.ts';
import { checkWords, pathWords } from '../text/format-changes.ts';

type StatusTask = WorkspaceTask<'offer' | 'diff'>;
export type GitStatusResult = TaskResult<'offer' | 'diff'>;

/** Posts what git's status says where there is nothing to ask. After the agents' work, this is the closing post. */
export function postStatus(draft: Draft, task: StatusTask, text: string): void {
  const { work, settings } = draft.state;
  const checked = task.op === 'offer' && task.ping && work.checked && checkWords(work, settings.check);
  const whole = checked && !text.includes(checked) ? `${text}\nLast result: ${checked}.` : text;
  draft.post(task.place, { kind: 'notice', ...closingWords(draft, task, whole) });
}

/** Posts the question about the room's work. That stays open through a new direction, so its End is tied to no hold. */
export function postOffer(
  draft: Draft,
  found: GitStatusResult,
  { text, code }: Pick<BotMessage, 'text' | 'code'>,
  choices: Exclude<Choice, string>[],
): number {
  const words = closingWords(draft, found, text);
  const own = choices.map(([label, verb, choice]) => draft.button(label, verb, draft.nextPost, choice));
  const buttons = [...own, draft.button('End', 'end')];
  return draft.post(found.place, { kind: 'question', ...words, ...(code && { code }), buttons }, { keep: true });
}

/** After the agents' work, closes the job and pings whoever asked for the changes. After a click or a command, someone is there already. */
export function closingWords(draft: Draft, task: StatusTask, words: string): Pick<BotMessage, 'text' | 'ping'> {
  const finished = draft.floor.doneIn !== undefined;
  if (finished) draft.changeFloor({ doneIn: null, rest: 'Finished' });
  const text = `${finished ? 'Finished. ' : ''}${words}`;
  if (task.op !== 'offer' || !task.ping) return { text };
  const { lead, ping } = closeJobFor(draft, draft.state.work.toPing ?? [task.asker]);
  draft.changeWork({ toPing: null, rechecked: null });
  return { text: lead + text, ping };
}

/** What lies under a commit that is yet to be made, each line with a line break before it. */
export function underCommitWords({ commits, replaces, unmarked }: Branch & { stage: 'changed' }): string {
  return [
    commits > 0 ? `\nIt goes on top of ${count(commits, 'commit')} that nobody has approved.` : '',
    replaces > 0 ? `\nIt takes the place of ${count(replaces, 'commit')} with what \`setup\` wrote.` : '',
    unmarked
      ? `\nCheck that the right side is kept in these, whose conflicts had no markers: ${pathWords(unmarked)}.`
      : '',
  ].join('');
}

/** What a push sends that its diff does not show, each line with a line break before it. */
export function historyWords({ takenBack, earlier }: Unsent, remote: string): string {
  return [
    takenBack.files > 0
      ? `\nIts history also has changes to ${pathWords(takenBack)}, which a later commit takes back.`
      : '',
    earlier > 0 ? `\nIt also sends ${count(earlier, 'earlier commit')} that ${remote} is not known to have.` : '',
  ].join('');
}
