import type { Draft } from '../draft.ts';
import { runningFlow } from '../flows/flow.ts';
import { BLANK, type Click } from '../model/buttons.ts';
import type { Person } from '../model/chat.ts';
import { type InquiryAnswer, valuesOf } from '../model/inquiry.ts';
import type { GivenAnswer, OpenInquiry } from '../model/open-inquiry.ts';
import { turnOf } from '../state.ts';
import { answerWords, questionButtons, quotedQuestion } from '../text/inquiry-words.ts';
import { releaseHold } from '../turns/floor.ts';
import {
  answerOf,
  changeInquiry,
  currentQuestion,
  forget,
  hasQuestions,
  type OpenQuestions,
  openInquiries,
  postQuestion,
  settleInquiry,
  tellTurn,
  WAIT_MS,
} from './inquiries.ts';
import { parkTurn, resumeTurn } from './parked-turns.ts';
import { callToReason } from './reasons.ts';

const SKIPPED = 'Go on without an answer, and say what you assumed.';

export function onAnswerClick(draft: Draft, { verb, ref, choice, by }: Click): boolean {
  const open = openInquiries(draft.state).find(({ post }) => post === ref);
  if (!open || !hasQuestions(open)) return false;
  const { choices, multiple, optional } = currentQuestion(open);
  if (verb === 'decline') skip(draft, open, by);
  else if (verb === 'choose') {
    if (choice === undefined || !choices[choice]) return false;
    if (multiple) tick(draft, open, choice);
    else takeAnswer(draft, open, by, { picked: [choice] });
  } else {
    const picked = choice === BLANK ? [] : open.ticked;
    if (picked.length > 0 || optional) takeAnswer(draft, open, by, { picked });
    else draft.replyPrivately('Nothing is picked yet. Pick at least one choice, or skip the question.');
  }
  return true;
}

/** Skips the oldest open question. Returns false if no agent has asked anything. */
export function skipQuestion(draft: Draft, by: Person): boolean {
  const all = openInquiries(draft.state);
  const open = all.find(hasQuestions);
  if (open) skip(draft, open, by);
  else if (all.length > 0)
    draft.replyPrivately('A plan cannot be skipped. An approver answers it, and `/room stop` drops it.');
  return all.length > 0;
}

/** Records the answer to the question that is posted, and asks the next. `after` is the last entry before the answer's own. */
export function takeAnswer(
  draft: Draft,
  open: OpenQuestions,
  by: Person,
  answer: Omit<GivenAnswer, 'index'>,
  after = draft.state.entries,
): void {
  const question = currentQuestion(open);
  const labels = valuesOf(question, { picked: answer.picked }).map((label) => JSON.stringify(label));
  const did = labels.length > 0 ? `picked ${labels.join(', ')}` : 'left it blank';
  const told = answer.text === undefined ? `${by.name} ${did}.` : `The message above is ${by.name}'s answer.`;
  draft.tellAgents(`${quotedQuestion(open)} ${told}`);
  const quotes = answer.text === undefined ? undefined : answer.entry;
  settleInquiry(draft, open, `${by.name} ${answerWords(question, answer)}`, { outcome: 'approved', by }, quotes);

  const answers = [...open.answers, { ...answer, index: open.index }];
  const entries = [...open.entries, ...entriesSince(draft, after)];
  const index = open.inquiry.questions.findIndex((_, at) => !answers.some((each) => each.index === at));
  if (index < 0) {
    changeInquiry(draft, open, { answers });
    const answered = { ...open, answers, entries };
    return deliver(draft, answered, by, answerOf(answered));
  }
  const stage = open.stage.kind === 'waiting' ? { ...open.stage, deadline: draft.now + WAIT_MS } : open.stage;
  const next = { answers, entries, stage, index, ticked: [], askedAt: draft.now };
  changeInquiry(draft, open, { ...next, post: postQuestion(draft, { ...open, ...next }) });
}

/** Takes the outcome to the agent, which has been written in `open.entries` too. */
export function deliver(draft: Draft, open: OpenInquiry, by: Person, answer: InquiryAnswer): void {
  const { stage, answers, entries, call } = open;
  const turn = turnOf(draft.state, open.turn);
  draft.changeFloor({ why: `${by.name} answered ${call.seat}.` });
  if (stage.kind === 'optional') {
    forget(draft, open);
    // So that a worker does not tell of it again.
    tellTurn(draft, open, answer);
    return answers.length > 0 ? passOn(draft, open, by) : undefined;
  }
  const isTold = turn !== undefined && !answers.some(({ needsPrompt }) => needsPrompt);
  if (turn && !isTold) parkTurn(draft, turn, 'stopped');
  if (answer.kind === 'declined' && open.inquiry.kind === 'plan')
    changeInquiry(draft, open, { stage: { kind: 'unapproved' } });
  else if (isTold || answer.kind === 'declined') forget(draft, open);
  else changeInquiry(draft, open, { stage: { kind: 'answered', at: draft.state.entries } });
  if (isTold) tellTurn(draft, open, answer, entries);
  else resumeTurn(draft, open.call, answer.kind === 'answered' && isFromTool(open));
}

export function entriesSince({ state }: Draft, after: number): number[] {
  return Array.from({ length: state.entries - after }, (_, index) => after + index + 1);
}

function isFromTool({ inquiry }: OpenInquiry): boolean {
  return inquiry.kind === 'questions' && inquiry.server !== undefined;
}

function tick(draft: Draft, open: OpenQuestions, choice: number): void {
  const others = open.ticked.filter((each) => each !== choice);
  const ticked = others.length < open.ticked.length ? others : [...others, choice].sort((a, b) => a - b);
  changeInquiry(draft, open, { ticked });
  draft.changeButtons(open.post, questionButtons(currentQuestion(open), ticked));
}

/** Earlier answers of the same set still reach the agent, from the transcript. */
function skip(draft: Draft, open: OpenQuestions, by: Person): void {
  draft.tellAgents(`${quotedQuestion(open)} ${by.name} skipped it. ${SKIPPED}`);
  settleInquiry(draft, open, `Skipped by ${by.name}`, { outcome: 'cancelled', by });
  const answer = { kind: 'declined', reason: `${by.name} skipped the question. ${SKIPPED}` } as const;
  const skipped = { ...open, entries: [...open.entries, draft.state.entries] };
  const turn = turnOf(draft.state, open.turn);
  // A CLI takes all the answers or none.
  if (turn && open.stage.kind === 'waiting' && open.answers.length > 0 && !isFromTool(open))
    parkTurn(draft, turn, 'stopped');
  deliver(draft, skipped, by, answer);
}

/** An answer that no CLI waits for is steered into the agent's turn, or starts its next. */
function passOn(draft: Draft, { call }: OpenInquiry, by: Person): void {
  const { turns, entries: entry } = draft.state;
  const { hold, interjections } = draft.floor;
  if (turns.some(({ dispatched }) => dispatched))
    draft.changeFloor({ interjections: [...interjections, { entry, person: by.id }] });
  // Several seats take such a step unseen by each other, and each only once.
  if (call.step && call.panel) return;
  const isOwnFailure = hold?.kind === 'failed' && hold.calls.every(({ seat }) => seat === call.seat);
  if (
    !runningFlow(draft.state) &&
    (isOwnFailure || hold?.kind === 'cap' || hold?.kind === 'wait' || hold?.kind === 'check')
  )
    releaseHold(draft, `${by.name} gave a new direction`);
  callToReason(draft, call, entry);
}
