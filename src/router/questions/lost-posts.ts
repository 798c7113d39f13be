import { onCopyDelivered } from '../approvers/routing.ts';
import type { Draft } from '../draft.ts';
import type { Input } from '../inputs.ts';
import { button } from '../model/buttons.ts';
import { type BotMessage, type Button, notice, type View } from '../model/views.ts';
import type { FileRef, OutboxItem, RoomState } from '../state.ts';
import { noteHandOver } from '../turns/waiting.ts';
import { openQuestions } from './open-questions.ts';
import { noteShown } from './typed-answers.ts';

/** Records that an outbox item was sent. What the platform has refused for good is said in another way. */
export function onDelivered(draft: Draft, input: Input & { type: 'delivered' }): void {
  const { type, item: id, message, refusal, moved } = input;
  const { outbox, shown, place } = draft.state;
  const item = outbox.find((each) => each.id === id);
  if (!item) return;
  if (refusal !== undefined) retireProgress(draft, item);
  draft.emit({
    type,
    errand: id,
    message,
    refusal,
    ...(moved && { moved }),
    ...(input.place && { place: input.place }),
  });
  if (item.op === 'post') noteShown(draft, id);
  noteHandOver(draft, item, message);
  if (item.op === 'direct') return onCopyDelivered(draft, item, refusal !== undefined);
  if (refusal === undefined) return;
  // A question's outcome, such as a commit, is told only by this edit, and so are a job's notes.
  if (item.op === 'settle' && shown.some(({ post, question }) => post === item.post && (question || item.echo)))
    draft.post(place, item.panel, { echo: true });
  if (item.op !== 'post' || item.loss) return;
  const isOpen = draft.state.questions.some(({ post }) => post === id);
  const loss = lossOf(draft.state, item.view, `could not be posted (${refusal}).`, isOpen);
  if (loss) draft.post(place, { ...loss, ping: 'ping' in item.view ? item.view.ping : undefined }, { loss: true });
}

/** A progress message must not go on saying that an agent works. If its last edit is refused it is removed, and the reverse. */
function retireProgress(draft: Draft, item: OutboxItem): void {
  if (item.op === 'settle' && item.echo) draft.addToOutbox({ op: 'remove', post: item.post });
  if (item.op === 'remove' && draft.state.shown.some(({ post, question }) => post === item.post && !question))
    draft.addToOutbox({ op: 'settle', post: item.post, panel: notice('This is over.') });
}

/**
 * Forgets a deleted progress message, and says that a question was deleted. Whoever did that may not want the question's
 * words in the channel, so they are not repeated.
 */
export function onPostDeleted(draft: Draft, message: string): void {
  const { shown, outbox, place, job } = draft.state;
  const post = shown.find((each) => each.message === message)?.post;
  if (post !== undefined && post === job?.progress) return draft.emit({ type: 'post-deleted', post });
  const question = openQuestions(draft.state).find((each) => each.post === post);
  if (!question) return;
  draft.emit({ type: 'post-deleted', post: question.post });
  // That one has been answered.
  if (question.kind === 'attempts') return;
  const text = 'A question was deleted here before anyone answered it. `/room status` shows what is open.';
  const told = outbox.some((item) => item.op === 'post' && 'text' in item.view && item.view.text === text);
  if (!told) draft.post(place, notice(text, showButton(draft.state)), { echo: true });
}

function lossOf(state: RoomState, view: View | FileRef, failed: string, isOpen: boolean): BotMessage | undefined {
  switch (view.kind) {
    case 'file':
      return notice(`The file "${view.fileName}" ${failed}`);
    case 'reply':
      return notice(`${view.name}'s reply ${failed} The other agents have it, and \`/room export\` shows it.`);
    case 'card':
      return notice(`This room's card ${failed} \`/room status\` shows it.`);
    case 'progress':
      return undefined;
    default:
      if (isOpen) return notice(`A question ${failed} \`/room status\` shows it.`, showButton(state));
      return notice(`A notice ${failed} On the host, \`roomful web\` opens a page that shows it.`);
  }
}

function showButton({ id: room }: RoomState): Button[] {
  return [button('Show the question', { verb: 'show', room })];
}
