import type { Draft } from '../draft.ts';
import { redoStep } from '../flows/steps.ts';
import type { Person } from '../model/chat.ts';
import { releaseHold, requeue } from '../turns/floor.ts';

/** Tries again whatever failed: a turn, the check, or a flow's step. Returns false if nothing has. */
export function retryHeld(draft: Draft, by: Person): boolean {
  const { hold } = draft.floor;
  if (!(hold?.kind === 'failed' || hold?.kind === 'flow' || (hold?.kind === 'check' && hold.failing))) return false;
  releaseHold(draft, `retried by ${by.name}`);
  draft.changeFloor({ why: `${by.name} retried ${hold.kind === 'failed' ? 'the failed turn' : `the ${hold.kind}`}.` });
  if (hold.kind === 'failed') requeue(draft, hold.calls);
  else if (hold.kind === 'check') draft.changeWork({ unchecked: true, due: { asker: hold.asker, place: hold.place } });
  else if (hold.redo) redoStep(draft);
  return true;
}
