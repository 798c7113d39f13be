import { failedHold } from '../activity.ts';
import type { Draft } from '../draft.ts';
import { closeReviewQuestion } from '../findings/close-review-question.ts';
import { runningFlow } from '../flows/flow.ts';
import { closeGate } from '../flows/gates.ts';
import type { Inquiry } from '../model/inquiry.ts';
import type { InquiryStage } from '../model/open-inquiry.ts';
import type { Delivery } from '../model/workspace-state.ts';
import { closeAnswersQuestion } from '../pull-requests/follow-up/answers.ts';
import { leaveRace } from '../race/question.ts';
import { openRace } from '../race/state.ts';
import type { Hold, PostedQuestion, RoomState } from '../state.ts';
import { utcTime } from '../text/format.ts';
import { holdWords } from '../turns/floor.ts';
import { closeCommitQuestion, closeUndoQuestion } from '../workspace/checkpoints.ts';
import { withdrawHeldFiles } from './held-files.ts';

interface QuestionRule<Reason extends string = string> {
  /** Finds the questions of this kind in the state. One without a `post` is not open. */
  find: (state: RoomState) => ({ post?: number } | undefined)[];
  /** A few words for a list of rooms. */
  label: string;
  /** What the card says, if not the label. */
  words?: (state: RoomState) => string;
  /** The API's reason why the room needs a person. Without one, the room's status does not change. */
  attention?: Reason;
  /** The question stops a running turn or task, so it outranks them in the room's status. */
  interrupts?: boolean;
  /** The question comes after the agents' work, and holds none of it up. A run that stops here counts as finished. */
  followsWork?: boolean;
  /** Whether the room stays open for as long as the answer takes. */
  keepsRoomOpen?: (state: RoomState) => boolean;
  /** For a question about the room's files: closes it when the room ends or moves. */
  close?: (draft: Draft, reason: string) => void;
}

const AGENT_QUESTION = {
  label: 'An agent needs an answer',
  words: () => 'Waiting for an answer to a question',
  attention: 'question',
  keepsRoomOpen: () => true,
} as const;
const PLAN = {
  label: 'A plan needs approval',
  words: () => 'A plan waits for an approver',
  attention: 'gate',
  keepsRoomOpen: () => true,
} as const;

/** Every kind of question, the most pressing first. */
const KINDS = {
  request: {
    find: ({ requests }) => requests,
    label: 'Needs approval',
    words: () => 'Waiting for an approval',
    attention: 'approval',
    interrupts: true,
  },
  question: { ...AGENT_QUESTION, find: inquiriesAt('waiting', 'questions'), interrupts: true },
  plan: { ...PLAN, find: inquiriesAt('waiting', 'plan'), interrupts: true },
  'failed-turn': {
    find: heldBy((hold) => hold.kind === 'failed'),
    label: 'Something failed',
    words: failedTurnWords,
    attention: 'failed',
  },
  'failed-check': {
    find: heldBy((hold) => hold.kind === 'check' && hold.failing),
    label: 'Something failed',
    words: heldWords,
    attention: 'failed',
  },
  'parked-question': { ...AGENT_QUESTION, find: inquiriesAt('parked', 'questions') },
  'parked-plan': { ...PLAN, find: inquiriesAt('parked', 'plan') },
  check: {
    find: heldBy((hold) => hold.kind === 'check' && !hold.failing),
    label: 'Its check needs approval',
    words: () => 'Waiting for an approval to run the check',
    attention: 'check',
    keepsRoomOpen: (state) => runningFlow(state) !== undefined,
  },
  cap: { find: heldBy((hold) => hold.kind === 'cap'), label: 'At the turn limit', words: heldWords, attention: 'cap' },
  budget: {
    find: heldBy((hold) => hold.kind === 'budget'),
    label: 'At the budget',
    words: heldWords,
    attention: 'budget',
    // The work is unfinished, and the approver may be away for a night.
    keepsRoomOpen: () => true,
  },
  flow: {
    find: heldBy((hold) => hold.kind === 'flow'),
    label: 'The flow needs Retry',
    words: () => 'The flow waits for Retry',
    attention: 'flow',
  },
  gate: {
    find: ({ flow }) => [flow?.gate],
    label: 'The flow needs approval',
    words: () => 'Waiting for an approver',
    attention: 'gate',
    keepsRoomOpen: () => true,
    close: closeGate,
  },
  pick: {
    find: (state) => [openRace(state)],
    label: 'Waiting for a pick',
    attention: 'pick',
    keepsRoomOpen: () => true,
    close: leaveRace,
  },
  file: {
    find: ({ heldFiles }) => heldFiles,
    label: 'Needs approval',
    words: () => 'A file waits for an approver',
    attention: 'approval',
    close: withdrawHeldFiles,
  },
  commit: {
    find: offerThat(({ stage, plan }) => !plan && stage === 'changed'),
    label: 'Waiting for Commit',
    attention: 'commit',
    followsWork: true,
    keepsRoomOpen: () => true,
    close: closeCommitQuestion,
  },
  push: {
    find: offerThat(({ stage, plan }) => (plan ? plan.kind === 'update' : stage === 'committed')),
    label: 'Waiting for Push',
    attention: 'push',
    followsWork: true,
    keepsRoomOpen: () => true,
    close: closeCommitQuestion,
  },
  'pull-request': {
    find: offerThat(({ plan }) => plan?.kind === 'open'),
    label: 'Waiting for Open pull request',
    attention: 'pull-request',
    followsWork: true,
    keepsRoomOpen: () => true,
    close: closeCommitQuestion,
  },
  'forge-answer': {
    find: ({ work }) => [work.pull?.followUp?.round],
    label: 'Needs approval',
    words: () => 'An answer to a comment waits for an approver',
    attention: 'approval',
    followsWork: true,
    keepsRoomOpen: () => true,
    close: closeAnswersQuestion,
  },
  review: {
    find: ({ work }) => [work.reviewOffer],
    label: 'Waiting for Post review',
    attention: 'review',
    followsWork: true,
    keepsRoomOpen: () => true,
    close: closeReviewQuestion,
  },
  'optional-question': { find: inquiriesAt('optional', 'questions'), label: 'An agent has a question' },
  undo: { find: ({ work }) => [work.asking], label: 'An undo or redo waits for an answer', close: closeUndoQuestion },
  // The result of a race that is decided asks nothing, so the card does not name it.
  attempts: {
    find: (state) => (openRace(state) ? [] : [state.race]),
    label: 'Its attempts can be read',
    words: () => '',
  },
  'worker-away': { find: ({ work }) => [work.stranded], label: 'Its worker is not answering' },
  'late-message': { find: ({ floor }) => floor.offers, label: 'A late message waits for Send to agents' },
} as const satisfies Record<string, QuestionRule>;

export type QuestionKind = keyof typeof KINDS;
export type Attention = Extract<(typeof KINDS)[QuestionKind], { attention: string }>['attention'];
export type OpenQuestion = { kind: QuestionKind } & PostedQuestion & QuestionRule<Attention>;

const RULES = Object.entries(KINDS) as [QuestionKind, QuestionRule<Attention>][];

/** Lists what people have been asked and can still answer, the most pressing first. */
export function openQuestions(state: RoomState): OpenQuestion[] {
  if (state.questions.length === 0) return [];
  return RULES.flatMap(([kind, rule]) => {
    const posts = rule.find(state).map((found) => found?.post);
    return state.questions.filter(({ post }) => posts.includes(post)).map((posted) => ({ kind, ...posted, ...rule }));
  });
}

export function closeFileQuestions(draft: Draft, reason: string): void {
  for (const [, { close }] of RULES) close?.(draft, reason);
}

function heldBy(matches: (hold: Hold) => boolean | undefined): QuestionRule['find'] {
  return ({ floor: { hold, question } }) => (hold && matches(hold) ? [{ post: question }] : []);
}

function offerThat(matches: (delivery: Delivery) => boolean): QuestionRule['find'] {
  return ({ work: { delivery } }) =>
    delivery && matches(delivery) ? [delivery.stage === 'changed' ? delivery.offer : delivery] : [];
}

function inquiriesAt(stage: InquiryStage['kind'], kind: Inquiry['kind']): QuestionRule['find'] {
  return ({ inquiries = [] }) => inquiries.filter((open) => open.stage.kind === stage && open.inquiry.kind === kind);
}

function heldWords({ floor: { hold } }: RoomState): string {
  return hold ? holdWords(hold) : '';
}

function failedTurnWords(state: RoomState): string {
  const retryAt = failedHold(state)?.retryAt;
  const choices = state.work.away ? 'Wait, Move or Skip' : 'Retry or Skip';
  return `${heldWords(state)}: waiting for ${retryAt === undefined ? choices : `its quota until ${utcTime(retryAt)}`}`;
}
