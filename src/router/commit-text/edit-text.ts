import { isRunning } from '../activity.ts';
import type { Draft } from '../draft.ts';
import { type ButtonAction, type Click, hasVerb } from '../model/buttons.ts';
import { askForReason } from '../questions/reasons.ts';
import { placeOfPost, type RoomState } from '../state.ts';
import { closeCommitQuestion } from '../workspace/checkpoints.ts';
import { startGitStatus } from '../workspace/commit-and-push.ts';
import { cleanMessage, cleanText } from './clean-text.ts';
import {
  type CommitText,
  changeText,
  joinPull,
  LONGEST_TEXT,
  LONGEST_TITLE,
  pullOf,
  splitPull,
  type TextPart,
  textOf,
} from './commit-text.ts';
import { withoutOwnTrailers } from './credits.ts';
import { EDIT_DESCRIPTION, EDIT_MESSAGE } from './offer-parts.ts';

const FORMS = {
  message: {
    title: EDIT_MESSAGE[0],
    hint: 'The first line is the subject. Roomful adds the credits.',
    what: 'the commit message',
  },
  description: {
    title: EDIT_DESCRIPTION[0],
    hint: "The first line is the pull request's title, and the rest its summary.",
    what: "the pull request's description",
  },
};

export function editsText({ verb }: ButtonAction): boolean {
  return verb === 'message' || verb === 'description';
}

/** Opens the form of Edit message or Edit description, or takes what was typed into it and offers again. */
export function onEditClick(draft: Draft, click: Click): boolean {
  const part = click.verb === 'message' ? 'message' : 'description';
  const { ref, reason, by } = click;
  const text = offeredText(draft.state, click);
  if (reason === undefined) {
    if (text) openForm(draft, click, part, prefilled(draft.state, text, part));
    return text !== undefined;
  }
  const typed = cleanTyped(reason, part);
  const problem = problemWith(typed);
  if (problem) draft.replyPrivately(`${problem}, so nothing changed.`);
  else if (!text || ref === undefined) keepLateText(draft, part, typed);
  else if (typed !== wordsOf(text, part)) {
    const place = placeOfPost(draft.state, ref);
    const waits = isRunning(draft.state) || draft.floor.hold ? ', which is offered once the agents have finished' : '';
    closeCommitQuestion(draft, `${by.name} edited ${FORMS[part].what}${waits}`);
    changeText(draft, text.of, part === 'message' ? { message: typed, plain: undefined } : { pull: splitPull(typed) });
    draft.changeWork({ typedTexts: { ...draft.state.work.typedTexts, [part]: { text: typed } } });
    startGitStatus(draft, { asker: by, place });
  }
  return true;
}

/** The text that the clicked question shows, while that is open and has this button. */
function offeredText(state: RoomState, { verb, ref }: Click): CommitText | undefined {
  const { delivery } = state.work;
  const buttons = state.questions.find(({ post }) => post === ref)?.view.buttons;
  if (!buttons?.some((each) => hasVerb(each, verb))) return undefined;
  if (delivery?.stage === 'changed')
    return delivery.offer?.post === ref ? textOf(state, delivery.offer?.draft) : undefined;
  return delivery && 'post' in delivery && delivery.post === ref ? textOf(state, delivery.commit) : undefined;
}

function openForm(draft: Draft, click: Click, part: TextPart, value: string): void {
  const { title, hint, what } = FORMS[part];
  const otherwise = `This is ${what}, which stays until you send a new text. ${hint}`;
  askForReason(draft, click, { title, hint, otherwise, value, longest: LONGEST_TEXT });
}

/** A person's own words go before a plain message, and before any text if they were never taken. */
function prefilled({ work }: RoomState, text: CommitText, part: TextPart): string {
  const typed = work.typedTexts?.[part];
  const isPlain = text.plain && (part === 'message' || !text.pull);
  return typed && (typed.late || isPlain) ? typed.text : wordsOf(text, part);
}

function keepLateText(draft: Draft, part: TextPart, text: string): void {
  draft.changeWork({ typedTexts: { ...draft.state.work.typedTexts, [part]: { text, late: true } } });
  draft.replyPrivately(
    `That offer has closed, so nothing changed. Your text is kept: ${FORMS[part].title} on the latest offer opens with it.`,
  );
}

function wordsOf(text: CommitText, part: TextPart): string {
  return part === 'message' ? text.message : joinPull(pullOf(text));
}

/** A person may add trailers such as `Signed-off-by`. Roomful's own are added later, so a pasted copy goes. */
function cleanTyped(typed: string, part: TextPart): string {
  if (part === 'description') return joinPull(splitPull(cleanText(typed)));
  return cleanMessage(withoutOwnTrailers(cleanText(typed)));
}

function problemWith(typed: string): string | undefined {
  if (typed === '') return 'That text is empty';
  if (typed.length > LONGEST_TEXT) return `That text has ${typed.length} characters, and the limit is ${LONGEST_TEXT}`;
  const { length } = splitPull(typed).title;
  return length > LONGEST_TITLE
    ? `Its first line has ${length} characters, and the limit is ${LONGEST_TITLE}`
    : undefined;
}
