import { once } from 'node:events';
import type { Invocation } from '../../base/invocation.ts';
import { escapeTerminalJson } from '../../base/terminal.ts';
import { Screen } from '../../platforms/terminal/screen.ts';
import { Terminal } from '../../platforms/terminal/terminal.ts';
import { joinWithDots } from '../../router/text/format.ts';
import type { RoomSummary } from '../../web/api-types.ts';
import { connectToBot } from '../client/connect.ts';
import { drawChange, drawLive, hasOneSpeaker, isOfAttempt } from '../client/draw-changes.ts';
import { findRoom } from '../client/find-room.ts';
import { RaceLines } from '../client/race-lines.ts';
import { printError } from '../print-error.ts';
import { watchSignals } from '../signals.ts';

export async function watch(invocation: Invocation, name: string | undefined, { json = false }): Promise<void> {
  const { stdin: input, stdout: output, stderr } = process;
  const { client } = await connectToBot(invocation, { reconnectMs: Infinity, onLost: printError });
  const onlyRoom = name === undefined ? undefined : await findRoom(invocation, client, name);
  const rooms = new Map((onlyRoom ? [onlyRoom] : await client.rooms({ limit: '0' })).map((room) => [room.id, room]));
  if (rooms.size === 0 && !json) stderr.write('No room is open. Waiting for one.\n');
  const terminal = new Terminal(new Screen({ input, output, env: invocation.env }));
  terminal.hideButtons();
  const leaving = watchSignals();
  const { signal } = leaving;
  // Nobody is reading any more, as after `| head`.
  output.on('error', () => leaving.abort());

  const raceLines = new RaceLines();
  let shown: string | undefined;
  const turnTo = (room: string): void => {
    if (shown !== room) terminal.print({ kind: 'notice', title: heading(room, rooms.get(room)), text: '' });
    shown = room;
  };
  for await (const { event, data } of client.follow({ room: onlyRoom?.id, signal })) {
    if (event === 'room' && data.open) rooms.set(data.id, data);
    else if (event === 'room') rooms.delete(data.id);
    if (event === 'room' && !json) {
      for (const line of raceLines.next(data)) {
        turnTo(data.id);
        terminal.footnote(line);
      }
    }
    if (event === 'live' && onlyRoom && !json && hasOneSpeaker(rooms.get(onlyRoom.id))) drawLive(terminal, data);
    if (event !== 'changes') continue;
    const { room, changes } = data;
    for (const change of changes) {
      if (json) output.write(`${escapeTerminalJson(JSON.stringify({ room, ...change }))}\n`);
      else if ((change.type !== 'turn' || change.changed) && !isOfAttempt(change)) {
        turnTo(room);
        drawChange(terminal, room, change);
      }
    }
    if (output.writableNeedDrain) await once(output, 'drain', { signal }).catch(() => undefined);
  }
}

function heading(id: string, room?: RoomSummary): string {
  const topic = room?.topic.replace(/\s+/g, ' ').slice(0, 60).toWellFormed();
  return joinWithDots(`Room ${id}`, room?.folder ?? room?.place.platform, topic || undefined);
}
