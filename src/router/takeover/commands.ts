import { isRunning } from '../activity.ts';
import type { Draft } from '../draft.ts';
import type { RoomCommand } from '../inputs.ts';
import { stop } from '../lifecycle.ts';
import type { ButtonAction } from '../model/buttons.ts';
import type { Person, Place } from '../model/chat.ts';
import { openQuestions } from '../questions/open-questions.ts';
import type { Takeover } from './state.ts';
import { closeTerminal } from './takeover.ts';

/** These would read or change the folder or a seat. */
const REFUSED_COMMANDS: RoomCommand['name'][] = ['diff', 'undo', 'redo', 'sync', 'model', 'remove'];
/** The first two fall back on `resume`, and nobody who presses Continue means to close a terminal. */
const REFUSED_BUTTONS: ButtonAction['verb'][] = ['proceed', 'continue', 'model', 'swap'];

/** Handles a command that means something else during a takeover. Returns whether it was one. */
export function onCommandInTakeover(draft: Draft, { name }: RoomCommand, by: Person, place: Place): boolean {
  const { takeover, floor } = draft.state;
  if (!takeover) return false;
  const closes = `which closes ${takeover.seat} in ${takeover.by.name}'s terminal.`;
  switch (name) {
    case 'pause':
      draft.emit({ type: 'takeover', takeover: { ...takeover, staysPaused: true } });
      draft.replyPrivately(`The room will stay paused when ${takeover.by.name} hands it back.`);
      return true;
    case 'resume':
      draft.emit({ type: 'takeover', takeover: { ...takeover, staysPaused: false } });
      closeTerminal(draft, `${by.name} resumed the room, ${closes}`);
      return true;
    case 'stop':
      // Stopping the work that the terminal waits for lets it open sooner.
      if (takeover.stage === 'waiting' && isRunning(draft.state)) return false;
      if (floor.queue.length > 0 || floor.hold || isRunning(draft.state)) stop(draft, by, place);
      closeTerminal(draft, `${by.name} stopped the room, ${closes}`);
      return true;
    default:
      return REFUSED_COMMANDS.includes(name) && refuse(draft, takeover);
  }
}

/** Refuses a button that must wait for the end of a takeover. Returns whether it did. */
export function refusesClick(draft: Draft, { verb, ref }: ButtonAction): boolean {
  const { takeover } = draft.state;
  if (!takeover) return false;
  // These approve files, which are being changed.
  const isAboutFiles = openQuestions(draft.state).some(
    ({ kind, post }) => post === ref && (kind === 'check' || kind === 'gate'),
  );
  return (isAboutFiles || REFUSED_BUTTONS.includes(verb)) && refuse(draft, takeover);
}

function refuse(draft: Draft, { by, seat }: Takeover): true {
  draft.replyPrivately(
    `${by.name} has taken over ${seat} in a terminal, so nothing changed. Try again when the room is handed back, or take it back with \`/room resume\`.`,
  );
  return true;
}
