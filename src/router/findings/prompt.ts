import { isAskingVerdict, runningFlow, type Step } from '../flows/flow.ts';
import type { StepInput } from '../flows/step-prompt.ts';
import type { RoomState } from '../state.ts';
import type { Finding } from './finding.ts';
import { findingsOf, isUnsettled, viewOf } from './view.ts';
import { gapWords, listWords } from './words.ts';

const LIST_INPUT = 'the list of findings';

const HOW_TO_REPORT = `Roomful reads your findings, merges them with other reviewers' and numbers them. Give each as a list item of its own, outside any code block or quote:
- FINDING: high \`src/cart.ts:42\` What goes wrong, and when, in a sentence or two.
The severity is high, medium or low. The path is from the repository's root, and the line is that of the file as it is now. Leave out the line, or the file too, if there is none. If you have nothing to report, write this line: NO FINDINGS`;

const HOW_TO_CONFIRM = `Do not report again what is on ${LIST_INPUT}. For each one there that you have checked, or that people have asked to drop, write a line with its number, one word and a short reason:
- FINDING 7: fixed. The reason.
The word is fixed (you have confirmed that yourself), open (the fault is still there) or dropped (it is no fault, or people let it go). If people have asked to reword, split or join findings, drop those and report the new ones.`;

const HOW_TO_ANSWER = `For each open finding on ${LIST_INPUT} that your task covers, write a line with its number, one word and a short reason:
- FINDING 7: fixed. What you changed.
The word is fixed, or disputed if you hold that it is no fault. Leave the dropped ones alone.`;

/** The findings that a seat is shown in the running step. A panel's seat sees nothing that the others have just said. */
export function listedFor(state: RoomState, seat: string): Finding[] {
  const { blindAt = Infinity } = state.flow ?? {};
  return (state.work.findings?.list ?? []).flatMap((finding) => {
    const reports = finding.reports.filter((report) => report.entry <= blindAt || report.seat === seat);
    const { ruling } = finding;
    const isHidden = ruling?.from === 'reviewer' && (ruling.entry ?? 0) > blindAt && ruling.by !== seat;
    return reports.length > 0 ? { ...finding, reports, ruling: isHidden ? undefined : ruling } : [];
  });
}

/** The list as an input of the running step, if it has anything left to deal with or to keep from being reported again. */
export function findingsInput(state: RoomState, seat: string): StepInput[] {
  const running = runningFlow(state);
  if (!running || isAskingVerdict(running.progress)) return [];
  const items = listedFor(state, seat).map((finding) => viewOf(finding, state.work));
  if (running.step.findings) return items.length > 0 ? [{ name: LIST_INPUT, text: listWords(items) }] : [];
  if (!items.some(isUnsettled) && !items.some(({ status }) => status === 'dropped')) return [];
  const { reviews = [] } = findingsOf(state) ?? {};
  return [{ name: LIST_INPUT, text: [listWords(items), ...gapWords({ reviews })].join('\n') }];
}

/** The paragraphs of a step's task that teach the form of a finding, and of an answer to one. */
export function findingsRules({ findings }: Step, inputs: StepInput[]): string[] {
  const hasList = inputs.some(({ name }) => name === LIST_INPUT);
  if (findings) return hasList ? [HOW_TO_REPORT, HOW_TO_CONFIRM] : [HOW_TO_REPORT];
  return hasList ? [HOW_TO_ANSWER] : [];
}
