import type { Terminal } from '../../platforms/terminal/terminal.ts';
import { hasVerb } from '../../router/model/buttons.ts';
import { notice } from '../../router/model/views.ts';
import type { RoomChange, RoomSummary, StreamEvent } from '../../web/api-types.ts';

export function drawChange(terminal: Terminal, room: string, change: RoomChange): void {
  if (isOfAttempt(change)) return;
  if (change.type === 'notice') {
    const { file, text, buttons } = change;
    const id = `${room}/${change.id}`;
    // A race's result comes again with each pick. Any other question shows all that an answer covers.
    const code = buttons?.some((each) => hasVerb(each, 'diffs')) ? terminal.unseen(id, change.code) : change.code;
    terminal.show(id, file === undefined ? { ...change, code } : notice(`${text}: ${file}`));
  } else if (change.type === 'settled') {
    const id = `${room}/${change.id}`;
    const code = terminal.unseen(id, change.code);
    terminal.removeButtons(id);
    if (change.text !== undefined) terminal.print({ ...notice(change.text), code });
  } else if (change.type === 'amended') {
    if (change.deleted) terminal.print(notice('A message above was deleted.'));
  } else if (change.type === 'turn') {
    if (change.changed) terminal.footnote(change.changed);
  } else if (change.type === 'message' && change.from === 'agent') {
    const { name, displayName = name, text: markdown, footer } = change;
    // Without a footer the reply was empty, and a notice says so.
    if (footer === undefined && markdown === '') return;
    const ping = change.ping?.map((each) => ({ id: each, name: each }));
    terminal.reply({ kind: 'reply', name: displayName, markdown, footer, ping });
  } else if (change.type === 'message' && change.from !== 'room') terminal.quote(change.name, change.text);
}

/** An attempt of a race posts nothing of its own, and nor does the judge. */
export function isOfAttempt(change: RoomChange): boolean {
  return 'attempt' in change && change.attempt !== undefined;
}

/** Whether the room has one running turn, whose reply will be posted. */
export function hasOneSpeaker(room: RoomSummary | undefined): boolean {
  return room?.speaking.length === 1 && room.speaking[0]?.attempt === undefined;
}

export function drawLive(terminal: Terminal, { room, turn, ...live }: (StreamEvent & { event: 'live' })['data']): void {
  terminal.stream({ ...live, id: `${room}/${turn}` });
}
