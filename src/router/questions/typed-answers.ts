import type { Draft } from '../draft.ts';
import { type ContextMessage, isOutsider, type Message } from '../model/chat.ts';
import type { AgentQuestion, QuestionAnswer } from '../model/inquiry.ts';
import type { OpenInquiry } from '../model/open-inquiry.ts';
import type { RoomState } from '../state.ts';
import { howToAnswer, numberWords } from '../text/inquiry-words.ts';
import { readMarkers } from '../text/markers.ts';
import { openingNames } from '../text/names.ts';
import { isThanks } from '../text/thanks.ts';
import { takeAnswer } from './answers.ts';
import { changeInquiry, currentQuestion, hasQuestions, type OpenQuestions, openInquiries } from './inquiries.ts';

/** A platform may show a post this long before the bot has stored that it is out. */
const DELIVERY_LAG_MS = 2000;
/** No list of choices is longer. */
const LONGEST_LIST = 5000;

/** A message that is meant as an answer: what it says, or why it cannot be taken. */
export type TypedAnswer = { open: OpenQuestions; answer: QuestionAnswer } | { problem: string };

export function noteShown(draft: Draft, post: number): void {
  const open = openInquiries(draft.state).find((each) => each.post === post);
  if (open) changeInquiry(draft, open, { shownAt: draft.now - DELIVERY_LAG_MS });
}

/** Reads a message as an answer, if it is one. `isHeard` is whether the room listens to its author unaddressed. */
export function findAnswer(
  { state, now }: Draft,
  message: Message,
  repliesTo: string | undefined,
  isHeard: boolean,
): TypedAnswer | undefined {
  const { text, to, author, replyTo } = message;
  const readable = openInquiries(state)
    .filter(hasQuestions)
    .filter((open) => message.at >= readableFrom(state, open, message, now));
  if (readable.length === 0 || (!to && isAside(message))) return undefined;
  const repliedTo = readable.find((open) => replyTo !== undefined && messageOf(state, open) === replyTo);
  const latest = [
    ...new Map(readable.toSorted((a, b) => a.post - b.post).map((open) => [open.call.seat, open])).values(),
  ];
  const named = to ?? openingNames(state.seats, text);
  // A choice may be an agent's name.
  const isChoice =
    !to &&
    latest.some((open) => (open === repliedTo || isInView(state, open)) && pickedIn(currentQuestion(open), text));
  const [seat, second] = named.length > 0 && !isChoice ? named : [repliedTo?.call.seat ?? repliesTo];
  if (seat !== undefined) {
    const open = [repliedTo, ...latest].find((each) => each?.call.seat === seat);
    const words = to || isChoice || named.length === 0 ? text : withoutName(state, seat, text);
    return open && second === undefined ? readAnswer(open, words) : undefined;
  }

  const isAddressed = message.mentionsBot || message.direct;
  const isAwake = state.turns.length > 0 || message.at - state.activeAt < state.settings.idleMs;
  const takesPart = state.members.some(({ id, participant }) => id === author.id && participant);
  const mayAnswer = ({ call, stage }: OpenInquiry): boolean =>
    isAddressed || call.asker.id === author.id || (isHeard && (isAwake || (takesPart && stage.kind !== 'optional')));
  const inView = latest.filter((open) => isInView(state, open));
  const picks = inView.filter((open) => (isHeard || mayAnswer(open)) && pickedIn(currentQuestion(open), text));
  const meant = picks.length > 0 || isThanks(text) ? picks : inView.filter(mayAnswer);
  const [open, other] = meant;
  if (!open || !other) return open && readAnswer(open, text);
  const seats = meant.map(({ call }) => call.seat);
  return {
    problem: `${seats.join(' and ')} have each asked something. Start your answer with a name, as in \`${seats[0]}: …\``,
  };
}

/** Acts on an answer whose message is now `entry`. `after` is the last entry before it and its context. */
export function onTypedAnswer(
  draft: Draft,
  typed: TypedAnswer,
  { author, attachments = [] }: Message,
  context: ContextMessage[],
  { entry, after }: Record<'entry' | 'after', number>,
): void {
  if ('problem' in typed) return draft.replyPrivately(`That was not taken as an answer. ${typed.problem}`);
  const post = messageOf(draft.state, typed.open);
  const needsPrompt = attachments.length > 0 || context.some(({ id }) => id === undefined || id !== post);
  if (typed.answer.text === '' && !needsPrompt)
    return draft.replyPrivately(`That was not taken as an answer. ${howToAnswer(currentQuestion(typed.open))}`);
  takeAnswer(draft, typed.open, author, { ...typed.answer, entry, ...(needsPrompt && { needsPrompt }) }, after);
}

/** Tells the author of a message that is no answer why an agent will not act on it yet. */
export function remindOfInquiry(draft: Draft, entry: number): void {
  const woken = draft.floor.queue.filter((item) => item.kind === 'call' && item.because?.includes(entry));
  const open = openInquiries(draft.state).find(
    ({ stage, call }) => stage.kind !== 'optional' && (call.step || woken.some(({ seat }) => seat === call.seat)),
  );
  if (!open || draft.privateReply) return;
  const { seat } = open.call;
  const first = hasQuestions(open)
    ? `its question is answered. Use the buttons, or start a message with \`${seat}:\``
    : 'an approver has answered its plan. To have the plan changed, use Request changes';
  draft.replyPrivately(`That was not taken as an answer. ${seat} reads it once ${first}.`);
}

function readableFrom({ outbox }: RoomState, open: OpenInquiry, { author }: Message, now: number): number {
  const { post, askedAt, shownAt = askedAt } = open;
  if (isOutsider(author)) return askedAt;
  if (!outbox.some(({ id }) => id === post)) return Math.max(askedAt, shownAt);
  // A post that has waited for longer than that is stuck, so nobody has read it.
  return now - askedAt <= DELIVERY_LAG_MS ? askedAt : Infinity;
}

function messageOf({ shown }: RoomState, { post }: OpenInquiry): string | undefined {
  return shown.find((each) => each.post === post)?.message;
}

function isAside({ text, opensWithMention }: Message): boolean {
  const { done, next } = readMarkers(text, 'chat');
  return opensWithMention || text.trimStart().startsWith('//') || done || next.length > 0;
}

/** Whether the talk is still with the agent that asked, and has not moved on to another. */
function isInView({ turns, turnsBegun, floor }: RoomState, { call, turn }: OpenInquiry): boolean {
  if (turns.length > 0) return turns.some((each) => each.call.seat === call.seat || (call.panel && each.call.panel));
  return (
    turn === turnsBegun || floor.lastSpeaker === call.seat || (call.panel === true && floor.lastSpeaker === undefined)
  );
}

function withoutName({ seats }: RoomState, seat: string, text: string): string {
  const { name = seat, displayName = name } = seats.find((each) => each.name === seat) ?? {};
  const [opening = ''] = /^[\s*_]*@?/.exec(text) ?? [];
  const label = [displayName, name].find((each) =>
    text.slice(opening.length).toLowerCase().startsWith(each.toLowerCase()),
  );
  const rest = text.slice(opening.length + (label?.length ?? 0));
  const [gap] = /^[*_ ]*[:,][*_]*/.exec(rest) ?? [];
  // In "claude is right", the name is part of the answer.
  const isAddress = gap !== undefined || opening.endsWith('@') || /^[\d\s,]+$/.test(rest);
  return label !== undefined && isAddress ? rest.slice(gap?.length) : text;
}

function readAnswer(open: OpenQuestions, typed: string): TypedAnswer {
  const question = currentQuestion(open);
  const { number, multiple, choicesOnly } = question;
  const text = typed.trim();
  const picked = pickedIn(question, text);
  if (picked && (multiple || picked.length === 1)) return { open, answer: { picked } };
  if (choicesOnly) return { problem: `Only its choices can answer that question. ${howToAnswer(question)}` };
  if (number && !isNumber(text, number)) return { problem: `That question takes ${numberWords(number)}.` };
  return { open, answer: { picked: [], text } };
}

function isNumber(
  text: string,
  { integer, min = -Infinity, max = Infinity }: NonNullable<AgentQuestion['number']>,
): boolean {
  const value = /^[+-]?(?:\d+|\d*\.\d+)$/.test(text) ? Number(text) : Number.NaN;
  return Number.isFinite(value) && value >= min && value <= max && (!integer || Number.isSafeInteger(value));
}

/** The choices that a text names, by label or by number, if it says nothing else. */
function pickedIn({ choices }: AgentQuestion, text: string): number[] | undefined {
  if (text.length > LONGEST_LIST) return undefined;
  // Two labels may differ only in what `plain` drops.
  const exact = choices.findIndex(({ label }) => label !== '' && label === text.trim());
  if (exact >= 0) return [exact];
  const labels = choices.map(({ label }) => plain(label));
  // Among the choices 2, 4 and 8, "3" is not the third.
  const byNumber = labels.some((label) => /^\d+$/.test(label)) ? /^choice (\d+)$/ : /^(?:choice |option |#)?(\d+)\)?$/;
  const indexOf = (part: string): number => {
    const labelled = part === '' ? -1 : labels.indexOf(part);
    const index = labelled >= 0 ? labelled : Number(byNumber.exec(part)?.[1] ?? 0) - 1;
    return index < labels.length ? index : -1;
  };
  const whole = plain(text);
  if (indexOf(whole) >= 0) return [indexOf(whole)];
  const parts = /^[\d ]+$/.test(whole) ? whole.split(' ') : text.split(/[,;\n](?:\s*and )?| and /i).map(plain);
  const picked = parts.filter(Boolean).map(indexOf);
  return picked.length === 0 || picked.includes(-1) ? undefined : [...new Set(picked)].sort((a, b) => a - b);
}

/** Codex and Claude Code add "(Recommended)" to a label, which nobody types. */
function plain(text: string): string {
  return text
    .normalize()
    .toLowerCase()
    .replace(/\s+/g, ' ')
    .replaceAll('`', '')
    .trim()
    .replace(/(?: \(recommended\)|[.!])$/, '');
}
