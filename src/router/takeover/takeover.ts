import { hasTask, isBusy } from '../activity.ts';
import { cancelDescribing, describingTurn } from '../commit-text/describing-turn.ts';
import type { Draft } from '../draft.ts';
import { recordTurnNotes } from '../memory/briefing.ts';
import { isUnlimited } from '../model/agent.ts';
import { openRace } from '../race/state.ts';
import { PICK_FIRST } from '../race/words.ts';
import { memoryOf, seatOf } from '../state.ts';
import { endTurn, requeue } from '../turns/floor.ts';
import { closeCommitQuestion, closeUndoQuestion, recordFolderStatus } from '../workspace/checkpoints.ts';
import { prepareFolder } from '../workspace/prepare-folder.ts';
import { handBack } from './handback.ts';
import type { Takeover, TakeoverInput, TakeoverStage } from './state.ts';

export function onTakeover(draft: Draft, input: TakeoverInput): void {
  const { takeover } = draft.state;
  if (input.step === 'asked') return begin(draft, input);
  if (!takeover) return;
  const { by, seat, holder, stage } = takeover;
  switch (input.step) {
    case 'read':
      recordFolderStatus(draft, draft.state.place, input);
      return recordTurnNotes(draft, draft.state.place, input.memory);
    case 'opened':
      return stage === 'opening' ? open(draft, takeover) : undefined;
    case 'not-opened':
      return closeTerminal(draft, `${seat} could not be opened in ${by.name}'s terminal. ${input.problem}`);
    case 'left':
      if (input.pid !== holder.pid) return;
      if (input.lost) return closeTerminal(draft, `${by.name}'s terminal has gone.`);
      if (stage === 'open') return closeTerminal(draft, `${by.name} has closed ${seat} in the terminal.`);
      return closeTerminal(draft, `${by.name} gave up taking over ${seat}.`);
    case 'closed':
      return stage === 'closing' ? handBack(draft, takeover, input.record, input.version) : undefined;
  }
}

/** Keeps the room paused during a takeover, and moves that on once the room is quiet. Every decision ends with this. */
export function followTakeover(draft: Draft): void {
  const { takeover, open, floor } = draft.state;
  if (!takeover) return;
  const { by, seat } = takeover;
  if (!hasTask(draft.state, 'takeover')) draft.startTask({ op: 'takeover' });
  if (!open) return closeTerminal(draft, `${floor.rest}, which closes ${seat} in ${by.name}'s terminal.`);
  draft.changeFloor({ paused: true });
  putOffWaitingTurns(draft);
  if (takeover.stage !== 'waiting' || isBusy(draft.state, ['takeover'])) return;
  const { settings, work } = draft.state;
  if (!work.prepared && (settings.workspace ?? settings.folder) !== undefined)
    return closeTerminal(draft, `${by.name} could not take over ${seat}, as the room's folder is not ready.`);
  closeFileOffers(draft, takeover);
  setStage(draft, takeover, { stage: 'opening' });
}

/** Has the host end the CLI. The room stays paused until that is done, so that it is never a second writer. */
export function closeTerminal(draft: Draft, why: string): void {
  const { takeover } = draft.state;
  if (!takeover || takeover.stage === 'closing') return;
  const session = takeover.stage === 'open' ? takeover.session : undefined;
  setStage(draft, takeover, { stage: 'closing', why, session, wasOpen: takeover.stage === 'open' });
}

function begin(draft: Draft, { by, seat, holder }: TakeoverInput & { step: 'asked' }): void {
  const { takeover: other, open, floor, place, turns } = draft.state;
  // A request that was cut off is sent again.
  if (other?.holder.pid === holder.pid && other.holder.began === holder.began) return;
  if (other) {
    return draft.replyPrivately(
      `${other.by.name} has taken over ${other.seat} in this room, in process ${other.holder.pid}. Leave that CLI first, or close it with \`/room resume\` in the room.`,
    );
  }
  if (!open || !seatOf(draft.state, seat)) return draft.replyPrivately('The room has just changed. Try again.');
  if (openRace(draft.state)) return draft.replyPrivately(PICK_FIRST);
  const takeover: Takeover = { by, seat, holder, staysPaused: floor.paused, stage: 'waiting' };
  draft.emit({ type: 'takeover', takeover });
  draft.changeFloor({ why: `${by.name} took over ${seat} in a terminal.` });
  closeFileOffers(draft, takeover);
  prepareFolder(draft);
  const finishing = turns.some(({ dispatched }) => dispatched) ? ', once the running turn has finished' : '';
  draft.postNotice(
    place,
    `${by.name} is taking over ${seat} in a terminal${finishing}. The room is paused, and messages wait until it is handed back. \`/room resume\` closes that terminal's ${seat} and goes on.`,
  );
}

function open(draft: Draft, takeover: Takeover): void {
  const seat = seatOf(draft.state, takeover.seat);
  // What this agent writes may run in the check, whoever sat at the keyboard.
  if (seat && seat.access !== 'read-only' && !isUnlimited(seat)) draft.changeWork({ guarded: true });
  setStage(draft, takeover, { stage: 'open', session: memoryOf(draft.state, takeover.seat).session });
}

function closeFileOffers(draft: Draft, { by }: Takeover): void {
  closeCommitQuestion(draft, `${by.name} took over in a terminal`);
  closeUndoQuestion(draft, `${by.name} took over in a terminal`);
}

/** A turn that has no prompt yet would wait for the takeover, which would wait for it. */
function putOffWaitingTurns(draft: Draft): void {
  if (!describingTurn(draft.state)?.dispatched) cancelDescribing(draft);
  const waiting = draft.state.turns.filter(({ dispatched }) => !dispatched);
  for (const turn of waiting) endTurn(draft, turn, { outcome: 'put-off' });
  const calls = waiting.map(({ call }) => call);
  if (calls.length > 0) requeue(draft, calls);
}

function setStage(draft: Draft, { by, seat, holder, staysPaused }: Takeover, stage: TakeoverStage): void {
  draft.emit({ type: 'takeover', takeover: { by, seat, holder, staysPaused, ...stage } });
}
