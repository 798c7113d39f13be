import { fstatSync } from 'node:fs';
import { CommandError } from '../../base/errors.ts';
import type { Invocation } from '../../base/invocation.ts';
import { fold } from '../../router/text/names.ts';
import { MAX_BODY_BYTES, type RoomSummary, TOO_LARGE } from '../../web/api-types.ts';
import type { ApiClient } from '../../web/client.ts';
import { connectToBot, refuseIfAgent } from '../client/connect.ts';
import { findRoom, folderKey } from '../client/find-room.ts';
import { printError } from '../print-error.ts';

export interface SendOptions {
  to: string;
  room?: string;
  from?: string;
}

export interface SentMessage {
  client: ApiClient;
  /** The room just before the message, and just after it. */
  before: RoomSummary;
  after: RoomSummary;
  message: number;
  seat: string;
}

export async function send(invocation: Invocation, words: string[], options: SendOptions): Promise<void> {
  const { after } = await sendMessage(invocation, words, options);
  process.stdout.write(`${after.id}\n`);
  if (after.attention === 'pick') printError('That wakes nobody, as the race waits for a pick.');
  else if (after.status !== 'working') printError(`The message is queued. ${statusLine(after)}`);
}

export function statusLine({ card }: RoomSummary): string {
  return card.text.split('\n').at(-1) ?? '';
}

export async function sendMessage(invocation: Invocation, words: string[], options: SendOptions): Promise<SentMessage> {
  const { to, room: name, from } = options;
  refuseIfAgent(invocation);
  const text = await messageText(words);
  if (text.trim() === '')
    throw new CommandError('There is nothing to send. Give the text as an argument, or on standard input.');
  const { client } = await connectToBot(invocation, { from, onLost: printError });
  const isFolderRoom = name === undefined || name === '.';
  const before = isFolderRoom ? await folderRoom(client, to) : await findRoom(invocation, client, name);
  const seat = seatIn(before, to) ?? to;
  const { room: after, message, answer } = await client.post(before.id, { text, to: [seat] });
  if (!after || message === undefined) throw new CommandError(answer?.text ?? 'The room did not take the message.');
  return { client, before, after, message, seat };
}

/** The current folder's lasting room, with a seat for the agent. */
async function folderRoom(client: ApiClient, agent: string): Promise<RoomSummary> {
  const opened = await client.open({ key: folderKey(), reuse: true, choices: { folder: process.cwd() } });
  const { room } = opened;
  if (!room) throw new CommandError(opened.answer?.text);
  if (fold(agent) === 'all' || seatIn(room, agent)) return room;
  const added = await client.command(room.id, `add ${agent}`);
  if (added.room && seatIn(added.room, agent)) return added.room;
  throw new CommandError(added.answer?.text);
}

/** The seat that a name means. `claude:critic` is the seat `critic`. */
function seatIn({ agents }: RoomSummary, wanted: string): string | undefined {
  const name = fold(wanted.replace(/^@|^.*:/, ''));
  return (agents.find((seat) => fold(seat.name) === name) ?? agents.find((seat) => fold(seat.displayName) === name))
    ?.name;
}

/**
 * The message's text. Beside words, standard input is read only after `-`: a caller may leave it open, or need it for
 * its own loop.
 */
async function messageText(words: string[]): Promise<string> {
  if (words.length === 0 || words.at(-1) === '-')
    return [words.slice(0, -1).join(' '), await readInput()].filter(Boolean).join('\n\n');
  // Without `bigint`, a stat of a pipe makes Node's imports stop following links. See `removeSocket`.
  const input = fstatSync(0, { bigint: true });
  if (input.isFIFO() || input.isFile())
    process.stderr.write('Standard input is not sent. To send it after the text, end the command with -\n');
  return words.join(' ');
}

async function readInput(): Promise<string> {
  if (process.stdin.isTTY) process.stderr.write('Type the message, then Ctrl-D.\n');
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) throw new CommandError(TOO_LARGE);
    chunks.push(chunk);
  }
  const text = new TextDecoder().decode(Buffer.concat(chunks));
  if (text.includes('\0'))
    throw new CommandError('The input is not UTF-8 text. Convert it, or name the file in the message.');
  return text.replaceAll('\r\n', '\n').trimEnd();
}
