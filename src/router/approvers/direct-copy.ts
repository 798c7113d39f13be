import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import { gateTask } from '../flows/steps.ts';
import type { Person } from '../model/chat.ts';
import type { Evidence } from '../model/routes.ts';
import type { BotMessage, Button } from '../model/views.ts';
import { isSentToApprovers, parseAction } from '../questions/button-handlers.ts';
import type { OpenQuestion, QuestionKind } from '../questions/open-questions.ts';
import type { RoomState } from '../state.ts';
import { joinWithDots } from '../text/format.ts';
import { asOneLine, showInvisible } from '../text/invisible-characters.ts';

const DIFF_ABOVE: [RegExp, string] = [/`\/room diff` shows it\.(?=\n|$)/, 'The diff is above.'];

/** Words of a question that are true only in its room, and what a copy says in their place. */
const REWORDED: Partial<Record<QuestionKind, [RegExp, string][]>> = {
  commit: [DIFF_ABOVE],
  push: [DIFF_ABOVE],
  'pull-request': [DIFF_ABOVE, [/a link to this conversation/, "a link to the room's conversation"]],
  file: [[/for everyone here to read\.(?!.*for everyone here to read)/, 'for everyone in the room to read.']],
  gate: [[/^This covers the replies above/m, 'This covers what is above']],
};

/** A question as an approver gets it in a direct message: its own words, who asked, and nothing else of the room. */
export function copyOf({ settings }: RoomState, { kind, view }: OpenQuestion, askers: Person[]): BotMessage {
  const { ping: _, buttons = [], ...message } = view;
  const origin = joinWithDots(
    askers.length > 0 && `Asked by ${peopleWords(askers)}`,
    settings.workspace === undefined ? 'no workspace' : `workspace ${settings.workspace}`,
    'only the buttons reach that room',
  );
  const text = (REWORDED[kind] ?? []).reduce((words, [from, to]) => words.replace(from, to), view.text);
  return { ...message, text: `${origin}\n${text}`, buttons: buttons.filter(worksFromElsewhere) };
}

/** What someone who cannot look into the room needs beside the question's words. */
export function evidenceFor(draft: Draft, { kind, post }: OpenQuestion): Evidence | undefined {
  if (kind === 'plan' || kind === 'parked-plan') return { plan: post };
  const { work, entries, heldFiles } = draft.state;
  const diff = { version: work.version };
  if (kind === 'commit' || kind === 'push' || kind === 'pull-request') return { diff };
  const running = runningFlow(draft.state);
  if (kind !== 'gate' || !running) return undefined;
  const { flow, progress } = running;
  const covered = gateTask(draft, running);
  const lastGate = flow.steps.slice(0, progress.step).findLastIndex(({ gate }) => gate);
  const seats = flow.steps.slice(lastGate + 1, progress.step + 1).flatMap((step) => step.seats);
  return {
    outputs: covered.outputs.filter((path) => !heldFiles.some(({ source }) => source === path)),
    ...(covered.diff && { diff }),
    replies: { seats, upTo: entries },
  };
}

/** People choose their own names, which must not pass for lines or code of the bot's. */
export function peopleWords(people: Person[]): string {
  return people.map(({ name }) => asOneLine(showInvisible(name).replaceAll('`', "'"))).join(', ');
}

function worksFromElsewhere({ action }: Button): boolean {
  const parsed = parseAction(action);
  return parsed !== undefined && isSentToApprovers(parsed);
}
