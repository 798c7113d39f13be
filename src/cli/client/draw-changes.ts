import type { Terminal } from '../../platforms/terminal/terminal.ts';
import { notice } from '../../router/model/views.ts';
import type { RoomChange, StreamEvent } from '../../web/api-types.ts';

export function drawChange(terminal: Terminal, room: string, change: RoomChange): void {
  if (change.type === 'notice') {
    const { id, file, text } = change;
    terminal.show(`${room}/${id}`, file === undefined ? change : notice(`${text}: ${file}`));
  } else if (change.type === 'settled') {
    terminal.removeButtons(`${room}/${change.id}`);
    if (change.text !== undefined) terminal.print(notice(change.text));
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

export function drawLive(terminal: Terminal, { room, turn, ...live }: (StreamEvent & { event: 'live' })['data']): void {
  terminal.stream({ ...live, id: `${room}/${turn}` });
}
