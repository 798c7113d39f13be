import type { Invocation } from '../../base/invocation.ts';
import { escapeTerminal } from '../../base/terminal.ts';
import { connectToBot } from '../client/connect.ts';
import { findRoom } from '../client/find-room.ts';
import { statusLine } from './send.ts';

export async function end(invocation: Invocation, name: string): Promise<void> {
  const { client } = await connectToBot(invocation);
  const found = await findRoom(invocation, client, name);
  const { room = found } = found.open ? await client.command(found.id, 'end') : {};
  process.stdout.write(`${found.open ? '' : 'That room had ended already. '}${escapeTerminal(statusLine(room))}\n`);
}
