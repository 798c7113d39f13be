import { editedFiles } from '../commit-text/credits.ts';
import { hasPassed } from '../model/workspace-state.ts';
import type { RoomState } from '../state.ts';
import { findLiterals } from '../text/code-and-quotes.ts';
import { forgeLine, forgeText } from '../text/forge-text.ts';
import { checkName } from '../text/format-changes.ts';
import { withoutUnseen } from '../text/without-unseen.ts';
import { checkCommand } from '../workspace/check-command.ts';
import type { Proposal } from './goal.ts';

export const THREAD_LINK = 'The conversation';

/** Puts together what a new pull request will say. Nothing of the room goes in but these words and names. */
export function proposalOf(
  state: RoomState,
  { title, summary }: Pick<Proposal, 'title' | 'summary'>,
  { people, agents }: { people: string[]; agents: string[] },
): Proposal {
  const asked = people.length > 0 ? `Asked for by ${people.join(', ')}. ` : '';
  const written = agents.length > 0 ? `Written by ${agents.join(', ')} in Roomful.` : 'Opened by Roomful.';
  const files = editedFiles(state, 'all');
  const edited = files === undefined ? '' : ` Edited outside Roomful: ${files}.`;
  const unchecked = state.settings.check === undefined && 'No check is set up, so none was run.';
  const { checkout } = state.work;
  const clean = (text: string): string => withoutFolder(withoutUnseen(text), checkout?.folder).trim();
  return {
    title: clean(title),
    summary: clean(withoutComments(summary)),
    facts: [[checkSentence(state), unchecked].filter(Boolean).join(' '), asked + written + edited],
  };
}

/** The check's outcome on the current files, and a review that ended without approval. Never the check's output. */
export function checkSentence(state: RoomState): string | undefined {
  const { work, settings, flow } = state;
  const hasRun = work.checked !== undefined && work.checked.version === work.version;
  const outcome = hasPassed(work) ? 'passed' : hasRun ? 'FAILED' : 'was NOT run on these files';
  const sentences = [
    checkCommand(state) !== undefined && `${checkName(settings.check)} ${outcome}.`,
    flow?.outcome === 'unapproved' && 'The reviewing agent did not approve.',
  ];
  return sentences.filter(Boolean).join(' ') || undefined;
}

/** The description as Markdown. It is masked before anything is escaped, which could split a secret. */
export function descriptionOf({ summary, facts }: Proposal, mask: (text: string) => string, thread?: string): string {
  const own = [...facts.map((line) => forgeLine(mask(line))), thread && `[${THREAD_LINK}](${thread})`];
  const parts = summary === '' ? own : [forgeText(mask(summary), { shown: true }), '---', ...own];
  return parts.filter(Boolean).join('\n\n');
}

/** A template's hints to its writer would show, since no HTML reaches the forge. */
function withoutComments(markdown: string): string {
  const literals = findLiterals(markdown, 'markdown');
  return markdown.replace(/<!--(?:(?!<!--)[^])*?-->\n?/g, (comment, at: number) =>
    literals.some(({ start, end, quote }) => !quote && start <= at && at < end) ? comment : '',
  );
}

export function withoutFolder(text: string, folder: string | undefined): string {
  return folder === undefined ? text : text.replaceAll(`${folder}/`, '').replaceAll(folder, '.');
}
