import type { Command } from '../../router/commands/parser.ts';
import { findLateKeys, findStartKeys, isEscaped } from '../../router/commands/start-keys.ts';
import type { Message } from '../../router/model/chat.ts';
import type { RoomState } from '../../router/state.ts';
import { fold } from '../../router/text/names.ts';
import type { Store } from '../../store/store.ts';
import { mayUse } from '../inbound/access.ts';
import { type ParsedInput, parseText, takesKeys } from '../inbound/parse-input.ts';
import type { Room } from '../loop/room.ts';
import type { InboundDeps } from '../registry.ts';
import { roomIdsUnder } from '../resuming/room-under.ts';

type MessageInput = ParsedInput & { kind: 'message' };
type Keys = Command['options'];

/**
 * Settles what a message's keys do, now that its room is known. Keys that only repeat what that room has are dropped, so
 * the message goes there. Keys that stand too late in the text become an error.
 */
export async function settleKeys(
  deps: InboundDeps,
  input: MessageInput,
  open: Room | undefined,
  isIntended: (command: Command) => boolean,
): Promise<MessageInput> {
  const { message, parsed, byKeys } = input;
  const command = parsed && 'command' in parsed ? parsed.command : undefined;
  const isOtherCommand = command && command.name !== 'start' && isIntended(command);
  if (!takesKeys(message) || isOtherCommand || message.text.trimStart().startsWith('/')) return input;
  const late = lateKeysOf(input);
  if (!late && !(byKeys && command)) return input;

  const state = await roomOf(deps, message, open);
  const keys = late && !late.options ? undefined : { ...(byKeys && command?.options), ...late?.options };
  const isStart = command?.name === 'start' && !byKeys;
  const repeats =
    state && keys && !isStart && repeatsRoom(keys, state) && (await mayUse(deps, message, state.settings));
  if (!repeats) return late ? { ...input, parsed: late } : input;
  return { kind: 'message', message: { ...message, text: byKeys && command ? command.argument : message.text } };
}

/** Whether an input opens with keys, all of which only say what the room has. */
export function onlyRepeats(input: ParsedInput, state: RoomState): boolean {
  const parsed = input.kind === 'message' && input.byKeys ? input.parsed : undefined;
  return parsed !== undefined && 'command' in parsed && repeatsRoom(parsed.command.options, state);
}

/** Whether an edit has left a message with keys that the room which took it does not have. */
export async function hasOtherKeys(store: Store, message: Message, id: string): Promise<boolean> {
  const input = { ...parseText('message', message), message };
  if (input.kind !== 'message' || !takesKeys(message) || (input.parsed && !input.byKeys)) return false;
  const late = lateKeysOf(input);
  const room = (input.byKeys || late) && (await store.room(id));
  if (!room || !('state' in room)) return false;
  if (late && !(late.options && repeatsRoom(late.options, room.state))) return true;
  return input.byKeys === true && !onlyRepeats(input, room.state);
}

/** Whether a message has keys, or says that it has none. Its author may have been told to edit it. */
export function concernsKeys(message: Message): boolean {
  const { text } = message;
  return takesKeys(message) && (isEscaped(text) || (findStartKeys(text) ?? findLateKeys(text)) !== undefined);
}

/** A message's text as a room has it, which is without its keys. */
export function textAfterKeys(message: Message): string {
  const input = parseText('message', message);
  const parsed = input.kind === 'message' && input.byKeys ? input.parsed : undefined;
  return parsed && 'command' in parsed ? parsed.command.argument : message.text;
}

function lateKeysOf({ message, parsed }: MessageInput): ReturnType<typeof findLateKeys> {
  if (parsed && 'error' in parsed && parsed.subject === undefined) return undefined;
  const { text, pasted = 0 } = message;
  const topic =
    parsed && 'command' in parsed && parsed.command.name === 'start' ? parsed.command.argument : text.trim();
  const keys = text.trimEnd().slice(0, text.trimEnd().length - topic.length);
  // What was pasted is not its author's own wording.
  return /(?:^|\s)(?:--|—)\s+$/.test(keys) ? undefined : findLateKeys(text.slice(keys.length, text.length - pasted));
}

/** The room that a message would go to without its keys. */
async function roomOf(deps: InboundDeps, message: Message, open: Room | undefined): Promise<RoomState | undefined> {
  const [id] = await roomIdsUnder(deps.services.store, message, open?.state);
  if (id === undefined || id === open?.state.id) return open?.state;
  const room = await deps.services.store.room(id);
  return room && 'state' in room ? room.state : open?.state;
}

function repeatsRoom(keys: Keys, { place, settings, choices, seats, work }: RoomState): boolean {
  const { agents, team, mode, rounds, listen, workspace, branch, pr, thread, budget } = keys;
  const seated = seats.map(({ agent, name }) => (agent === name ? agent : `${agent}:${name}`));
  const listed = (specs: string[]): string => specs.map((spec) => fold(spec.replace(/^@/, ''))).join();
  const limits: Record<string, number | undefined> = { ...settings.budget };
  const pairs: [unknown, unknown[]][] = [
    [agents && listed(agents), [listed(seated), listed(choices.agents ?? [])]],
    [team, [choices.team]],
    [mode, [settings.mode]],
    [rounds, [settings.rounds]],
    [listen, [settings.listen]],
    [workspace, [settings.workspace]],
    [branch, [choices.branch, work.checkout?.remoteBranch]],
    [pr?.replace(/^#/, ''), [choices.pr?.replace(/^#/, ''), work.pull?.number.toString(), work.pull?.url]],
    // In a thread, either value opens the room in that thread.
    [thread, [false, place.thread !== undefined]],
    ...Object.entries(budget ?? {}).map(([unit, limit]): [unknown, unknown[]] => [limit, [limits[unit]]]),
  ];
  return pairs.every(([typed, has]) => typed === undefined || has.includes(typed));
}
