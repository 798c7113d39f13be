import type { Draft } from '../draft.ts';
import { addNote } from '../jobs/job.ts';
import type { Person } from '../model/chat.ts';
import type { AgentQuestion, Inquiry, InquiryAnswer, Plan, QuestionSet } from '../model/inquiry.ts';
import type { GivenAnswer, OpenInquiry } from '../model/open-inquiry.ts';
import { type BotMessage, notice } from '../model/views.ts';
import { type RoomState, type Turn, turnOf } from '../state.ts';
import { askingWords, asQuotedLines, choiceLines, howToAnswer, questionButtons } from '../text/inquiry-words.ts';
import { type Closing, recordClosing } from './record-closing.ts';

/** How long a CLI is kept waiting. After that its turn is parked. */
export const WAIT_MS = 15 * 60_000;
/** A longer plan is posted as a file. This much fits one message of Discord, also once it is settled. */
export const LONGEST_INLINE_PLAN = 1500;
export const PLAN_FILE = 'plan.md';
/** A post that is edited must be one message, even on Discord and with every character escaped. */
const LONGEST_EDITED = 900;
const MOST_CHARACTERS = { plan: 200_000, questions: 50_000 };
const MOST_QUESTIONS = 30;
const MOST_OPEN = 10;

export type OpenQuestions = OpenInquiry & { inquiry: QuestionSet };
type Unposted = Omit<OpenInquiry, 'post'>;

/** The inquiries that people can still answer, oldest first. */
export function openInquiries({ inquiries = [] }: RoomState): OpenInquiry[] {
  return inquiries.filter(isOpen);
}

export function hasUnapprovedPlan({ inquiries = [] }: RoomState, seat: string): boolean {
  return inquiries.some(({ stage, call }) => stage.kind === 'unapproved' && call.seat === seat);
}

export function hasQuestions(open: OpenInquiry): open is OpenQuestions {
  return open.inquiry.kind === 'questions';
}

export function currentQuestion({ inquiry, index }: Pick<OpenQuestions, 'inquiry' | 'index'>): AgentQuestion {
  return inquiry.questions[index] ?? { text: '', choices: [] };
}

export function onInquiry(draft: Draft, turn: Turn, id: string, inquiry: Inquiry, waits: boolean): void {
  const { call } = turn;
  const own = (draft.state.inquiries ?? []).filter((each) => each.call.seat === call.seat);
  // A turn's ending, which outlasts its worker, repeats the inquiries that it did not wait for.
  if (own.some((each) => each.turn === turn.n && each.id === id)) return;
  const text = JSON.stringify(inquiry);
  // A turn that a later message has asked for is not the one that the answer was for.
  const isForTurn = ({ stage }: OpenInquiry): boolean =>
    stage.kind === 'answered' && !call.because?.some((entry) => entry > stage.at);
  const earlier = own.find((each) => isForTurn(each) && JSON.stringify(each.inquiry) === text);
  if (earlier) {
    forget(draft, earlier);
    return tellTurn(draft, { turn: turn.n, id }, answerOf(earlier));
  }
  const problem = problemWith(inquiry, text.length, own.filter(isOpen).length);
  if (problem) return declineUnseen(draft, turn, id, inquiry.kind, problem);
  // An approval of an earlier plan must not outlast this one.
  if (inquiry.kind === 'plan')
    for (const each of own) if (each.inquiry.kind === 'plan' && !isOpen(each)) forget(draft, each);
  const stage = waits ? ({ kind: 'waiting', deadline: draft.now + WAIT_MS } as const) : ({ kind: 'optional' } as const);
  const start = { index: 0, ticked: [], askedAt: draft.now, answers: [], entries: [] };
  const asked: Unposted = { key: draft.nextPost, turn: turn.n, id, call, inquiry, stage, ...start };
  const posted =
    inquiry.kind === 'plan'
      ? postPlan(draft, asked, inquiry)
      : { post: postQuestion(draft, { ...asked, inquiry }, [call.asker]) };
  draft.emit({ type: 'inquired', inquiry: { ...asked, ...posted } });
  if (waits) draft.changeFloor({ why: waitWords(asked) });
}

/** Tells the agent and the room why an inquiry is not shown. `problem` follows "as". */
export function declineUnseen(
  draft: Draft,
  { n, call }: Turn,
  id: string,
  kind: Inquiry['kind'],
  problem: string,
): void {
  const why = /[.!?]$/.test(problem) ? problem : `${problem}.`;
  addNote(draft, call.place, `${call.seat}'s ${kind === 'plan' ? 'plan' : 'question'} was not shown, as ${why}`);
  tellTurn(draft, { turn: n, id }, { kind: 'declined', reason: `Nobody was shown it, as ${why}` });
}

export function waitWords({ call, inquiry }: Unposted): string {
  return `${call.seat} waits for ${inquiry.kind === 'plan' ? 'an approval of its plan' : 'an answer to its question'}.`;
}

export function postQuestion(draft: Draft, asked: Unposted & { inquiry: QuestionSet }, ping: Person[] = []): number {
  const { place, seat } = asked.call;
  const question = currentQuestion(asked);
  const body = [askingWords(asked, 'asks'), ...choiceLines(question)].join('\n');
  const goesOn = asked.stage.kind === 'optional' ? ` ${seat} goes on meanwhile.` : '';
  const isApart = question.multiple && body.length > LONGEST_EDITED;
  if (isApart) draft.post(place, notice(body), { seat });
  const text = `${isApart ? `${seat} asks the question above.` : body}\n${howToAnswer(question)}${goesOn}`;
  return draft.ask(place, { text, ...(ping.length > 0 && { ping }) }, questionButtons(question, []), { seat });
}

export function changeInquiry(draft: Draft, open: OpenInquiry, change: Partial<OpenInquiry>): void {
  draft.emit({ type: 'inquiry', key: open.key, change });
}

export function forget(draft: Draft, { key }: OpenInquiry): void {
  draft.emit({ type: 'inquiry', key });
}

/** Replaces the buttons with `outcome`. `quotes` is the entry whose words that repeats. */
export function settleInquiry(
  draft: Draft,
  open: OpenInquiry,
  outcome: string,
  closing: Closing,
  quotes?: number,
): void {
  const { inquiry, post, call } = open;
  if (inquiry.kind === 'questions')
    return draft.settle(post, `${askingWords({ ...open, inquiry }, 'asked')}\n${outcome}`, { quotes });
  recordClosing(draft, post, closing);
  // With a long reason, the two would not fit one message.
  const code = inquiry.markdown.length + outcome.length <= LONGEST_INLINE_PLAN + 200 ? inquiry.markdown : undefined;
  draft.settle(post, `${call.seat}'s plan · ${outcome}`, { code });
}

/** Closes inquiries unanswered. */
export function closeInquiries(
  draft: Draft,
  reason: string,
  matches: (open: OpenInquiry) => boolean = () => true,
): void {
  for (const open of draft.state.inquiries?.filter(matches) ?? []) {
    if (isOpen(open)) settleInquiry(draft, open, `Closed: ${reason}`, { outcome: 'cancelled', reason });
    forget(draft, open);
  }
}

/** Call it as a turn ends. What its CLI did not wait for stays open, except in a flow, which takes the step again or goes on. */
export function closeInquiriesOf(draft: Draft, { n, call }: Turn, finished: boolean): void {
  const reason = 'the turn ended';
  for (const open of finished ? [] : openInquiries(draft.state)) {
    if (open.turn !== n || open.stage.kind !== 'waiting' || open.inquiry.kind !== 'plan') continue;
    settleInquiry(draft, open, `Closed: ${reason}`, { outcome: 'cancelled', reason });
    changeInquiry(draft, open, { stage: { kind: 'unapproved' } });
  }
  closeInquiries(draft, reason, (open) => {
    const { turn, stage } = open;
    if (!isOpen(open)) return finished && open.call.seat === call.seat;
    return turn === n && (stage.kind === 'waiting' || (stage.kind === 'optional' && call.step === true));
  });
}

export function withdrawInquiry(draft: Draft, { n, call }: Turn, id: string): void {
  const open = openInquiries(draft.state).find((each) => each.turn === n && each.id === id);
  if (!open) return;
  const reason = `${call.seat} withdrew it`;
  closeInquiries(draft, reason, ({ key }) => key === open.key);
  tellTurn(draft, open, { kind: 'declined', reason });
}

/** Gives a running turn its answer. `entries` tell the same, so that turn is not sent them again. */
export function tellTurn(
  draft: Draft,
  { turn, id }: Pick<OpenInquiry, 'turn' | 'id'>,
  answer: InquiryAnswer,
  entries: number[] = [],
): void {
  if (turnOf(draft.state, turn)) draft.emit({ type: 'turn-told', turn, id, answer, entries });
}

/** The answer to an inquiry that has been answered in full, or approved. */
export function answerOf({ inquiry, answers }: OpenInquiry): InquiryAnswer {
  if (inquiry.kind === 'plan') return { kind: 'approved' };
  const bare = ({ picked, text, entry }: GivenAnswer): Omit<GivenAnswer, 'index'> => ({ picked, text, entry });
  return { kind: 'answered', answers: answers.toSorted((a, b) => a.index - b.index).map(bare) };
}

function isOpen({ stage }: OpenInquiry): boolean {
  return stage.kind !== 'answered' && stage.kind !== 'unapproved';
}

function problemWith(inquiry: Inquiry, characters: number, open: number): string | undefined {
  const most = MOST_CHARACTERS[inquiry.kind];
  if (characters > most) return `it has more than ${most.toLocaleString('en')} characters`;
  if (open >= MOST_OPEN) return `${MOST_OPEN} others of that agent are open`;
  if (inquiry.kind === 'plan') return inquiry.markdown.trim() === '' ? 'it is empty' : undefined;
  if (inquiry.questions.length > MOST_QUESTIONS) return `it has more than ${MOST_QUESTIONS} parts`;
  return inquiry.questions.length === 0 ? 'it is empty' : undefined;
}

function postPlan(draft: Draft, { call }: Unposted, { markdown }: Plan): Pick<OpenInquiry, 'post' | 'entries'> {
  const { seat, place, asker } = call;
  const isLong = markdown.length > LONGEST_INLINE_PLAN;
  draft.tellAgents(`${seat} asked for an approval of this plan, in its own words:\n> ${asQuotedLines(markdown)}`);
  if (isLong)
    draft.post(place, { kind: 'file', fileName: PLAN_FILE, caption: `${seat}'s plan`, source: { text: markdown } });
  const rejects = call.step ? 'ends the flow' : 'stops the work';
  const message: Omit<BotMessage, 'kind'> = {
    title: `${seat} wants its plan approved`,
    text: `${isLong ? `The plan is in ${PLAN_FILE}, above. ` : ''}Approve lets ${seat} carry it out, with the access that it has now. Reject ${rejects}.`,
    ...(!isLong && { code: markdown }),
    ping: [asker],
  };
  const post = draft.ask(place, message, [['Approve', 'pass'], ['Request changes', 'revise'], 'reject'], { seat });
  return { post, entries: [draft.state.entries] };
}
