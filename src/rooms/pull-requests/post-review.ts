import type { TaskResult, WorkspaceTask } from '../../router/model/workspace-state.ts';
import type { RoomState } from '../../router/state.ts';
import { forgeText } from '../../router/text/forge-text.ts';
import type { Services } from '../services.ts';

/** Sends a review to the room's pull request. The forge's client finds one that an earlier try has sent, by its key. */
export async function postReview(
  { forges, mask }: Services,
  { settings }: RoomState,
  task: WorkspaceTask<'review'>,
  signal: AbortSignal,
): Promise<TaskResult<'review'>> {
  const { forge } = await forges.of(settings.workspace);
  const { pull, commit, text, comments } = task.review;
  const safe = (words: string): string => forgeText(mask(words), { shown: true });
  const lines = comments.map((comment) => ({ ...comment, path: mask(comment.path), text: safe(comment.text) }));
  return {
    ...task,
    ...(await forge.review(pull, { key: task.key, commit, body: safe(text), comments: lines }, signal)),
  };
}
