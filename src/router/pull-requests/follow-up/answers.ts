import type { Draft } from '../../draft.ts';
import { addNote } from '../../jobs/job.ts';
import type { Click } from '../../model/buttons.ts';
import type { FollowUpRound, ForgeAnswer, RoundComment } from '../../model/pull-request.ts';
import type { BotMessage } from '../../model/views.ts';
import { recordClosing } from '../../questions/record-closing.ts';
import type { Turn } from '../../state.ts';
import { count } from '../../text/format.ts';
import { shortId } from '../../text/format-changes.ts';
import { asQuotation, showInvisible } from '../../text/invisible-characters.ts';
import { closeCommitQuestion } from '../../workspace/checkpoints.ts';
import { nameWords } from './entries.ts';
import { changeFollowUp, changeRound, followUpOf } from './state.ts';

const LONGEST_ANSWER = 1500;
/** It cannot run over the next opening tag, so a block that is left open takes no other text with it. */
const ANSWER = /<answer to="?(\d{1,6})"?( fixed(?:="true")?)? ?>((?:(?!<\/?answer\b)[^])*)<\/answer>/g;

/** Keeps what a reply says for the forge. Returns the reply with those parts as quotations. */
export function takeAnswers(draft: Draft, { call }: Turn, reply: string): string {
  const round = followUpOf(draft.state)?.round;
  if (round?.seat !== call.seat || round.post !== undefined) return reply;
  let { comments } = round;
  const shown = reply.replace(ANSWER, (block: string, n: string, fixed: string | undefined, words: string) => {
    const comment = comments.find((each) => each.n === Number(n));
    const text = shortened(words.trim());
    if (!comment || text === '') return block;
    comments = comments.with(comments.indexOf(comment), { ...comment, answer: { text, fixed: fixed !== undefined } });
    return `\n\n> To ${nameWords([comment.author])}: ${text.replaceAll('\n', '\n> ')}\n\n`;
  });
  if (comments === round.comments) return reply;
  closeCommitQuestion(draft, 'the answers have changed since');
  changeRound(draft, { comments });
  return shown.replace(/\n{3,}(?=> To )|(?<=^>.*)\n{3,}/gm, '\n\n').trim();
}

/** A line for each answer, each with a line break before it. */
export function answerWords({ comments }: FollowUpRound): string {
  return comments
    .map(({ author, answer }) =>
      answer ? `\nTo ${nameWords([author])}: “${asQuotation(showInvisible(answer.text))}”` : '',
    )
    .join('');
}

/** Ends the round, and lets the poller send its answers. With `commit`, its changes are on the forge. */
export function sendAnswers(draft: Draft, commit?: string): void {
  const { round, unsent = [] } = followUpOf(draft.state) ?? {};
  if (!round) return;
  const answers = round.comments.flatMap((comment) => toAnswer(round.seat, comment, commit));
  changeFollowUp(draft, { round: undefined, unsent: [...unsent, ...answers] });
}

export function askToPostAnswers(draft: Draft, round: FollowUpRound, lead: Pick<BotMessage, 'text' | 'ping'>): void {
  const { place, work } = draft.state;
  const answers = round.comments.filter(({ answer }) => answer).length;
  const what = answers === 1 ? 'this answer' : 'these answers';
  const text = `${lead.text}Post ${what} of ${round.seat}'s on #${work.pull?.number}?${answerWords(round)}`;
  const post = draft.ask(place, { ...lead, text }, [
    ['Post answer', 'approve'],
    ["Don't post", 'deny'],
  ]);
  changeRound(draft, { post });
}

export function onAnswersClick(draft: Draft, { verb, ref, by, reason }: Click): boolean {
  const { round, commit } = followUpOf(draft.state) ?? {};
  if (!round || ref === undefined || round.post !== ref) return false;
  const denied = verb === 'deny';
  const where = `#${draft.state.work.pull?.number}`;
  recordClosing(draft, ref, { outcome: denied ? 'denied' : 'approved', by, reason });
  const outcome = denied ? `${by.name} chose not to answer on ${where}.` : `${by.name} approved for ${where}:`;
  draft.settle(ref, denied ? outcome : outcome + answerWords(round));
  draft.changeFloor({ run: 0 });
  if (denied) changeFollowUp(draft, { round: undefined });
  else sendAnswers(draft, round.changed ? commit : undefined);
  return true;
}

/** The round stays, so that a resumed room asks again. */
export function closeAnswersQuestion(draft: Draft, reason: string): void {
  const post = followUpOf(draft.state)?.round?.post;
  if (post === undefined) return;
  draft.settle(post, `Asked whether to answer on #${draft.state.work.pull?.number} · ${reason}`);
  changeRound(draft, { post: undefined, asks: true });
}

/** Names the comments that get no answer on the forge. `why` completes "…, as". */
export function noteUnanswered(draft: Draft, comments: RoundComment[], why: string): void {
  if (comments.length === 0) return;
  const which = `${count(comments.length, 'comment')} by ${nameWords(comments.map(({ author }) => author))}`;
  addNote(draft, draft.state.place, `Not answered on #${draft.state.work.pull?.number}: ${which}, as ${why}.`);
}

function toAnswer(seat: string, { id: to, answer }: RoundComment, commit: string | undefined): ForgeAnswer[] {
  const id = commit && shortId(commit);
  const pushed = id && (answer?.fixed ? `Fixed in ${id}.` : `${id} was pushed after this comment.`);
  if (!answer) return pushed ? [{ to, text: '', footer: pushed }] : [];
  return [{ to, text: answer.text, footer: `${pushed ?? 'No file was changed.'} Written by ${seat}, a coding agent.` }];
}

/** Cut between words, so that a secret is whole or absent when it is masked. */
function shortened(text: string): string {
  if (text.length <= LONGEST_ANSWER) return text;
  return `${text.slice(0, LONGEST_ANSWER).replace(/\S*$/, '')}…`;
}
