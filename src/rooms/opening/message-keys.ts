import type { Command, ParseResult } from '../../router/commands/parser.ts';
import {
  findLateKeys,
  findStartKeys,
  type IsWorkspace,
  isEscaped,
  type LateKeys,
} from '../../router/commands/start-keys.ts';
import type { Message } from '../../router/model/chat.ts';
import type { RoomState } from '../../router/state.ts';
import { fold } from '../../router/text/names.ts';
import { closedByItself } from '../../router/turns/unfinished-work.ts';
import type { Store } from '../../store/store.ts';
import { inventoryForNewRoom } from '../host-lookup.ts';
import { mayUse, usableWorkspaces } from '../inbound/access.ts';
import { type MessageInput, type ParsedInput, parseText, takesKeys } from '../inbound/parse-input.ts';
import type { Room } from '../loop/room.ts';
import type { InboundDeps } from '../registry.ts';
import { lastRoomAt, readRoom } from '../resuming/closed-rooms.ts';
import { roomIdsUnder } from '../resuming/room-under.ts';
import { type StartRequest, startRequestOf } from './room-opener.ts';

type Keys = Command['options'];

/** A message with the command or mistake that it spells, if any. Should it open a room after all, `request` has its keys. */
interface Settled {
  request: StartRequest;
  parsed?: ParseResult;
}

/**
 * Settles what a message's keys do, now that its room is known. Keys that only repeat what that room has, or what the
 * place's last room had when it closed by itself, are no command. Keys that are misspelt or stand too late are a mistake.
 */
export async function settleKeys(deps: InboundDeps, input: MessageInput, open: Room | undefined): Promise<Settled> {
  const { message, parsed, byKeys } = input;
  const asTyped: Settled = { request: { message, visible: true, choices: {} }, parsed };
  const command = parsed && 'command' in parsed ? parsed.command : undefined;
  if (!takesKeys(message) || (parsed && command?.name !== 'start') || message.text.trimStart().startsWith('/'))
    return asTyped;
  if (!parsed && !concernsKeys(message)) return asTyped;

  // The command `start` opens a room whatever is there.
  const state = command && !byKeys ? undefined : await roomOf(deps, message, open);
  const isOther = await otherWorkspaceTest(deps, message, state);
  const found: LateKeys | undefined = (!parsed && findStartKeys(message.text, isOther)) || lateKeysOf(input, isOther);
  const late = state && !command && !concernsWorkspace(found) ? undefined : found;
  if (!late && !byKeys) return asTyped;

  const options = { ...command?.options, ...late?.options };
  const room = state ?? (late ? undefined : await closedRoomAt(deps.services.store, message));
  const isRepeat =
    room && (!late || late.options) && asksNothingNew(options, room) && (await mayUse(deps, message, room.settings));
  if (!isRepeat) return { ...asTyped, parsed: late ?? parsed };
  return {
    request: startRequestOf({ name: 'start', options, argument: command?.argument ?? message.text }, message, true),
  };
}

/** A message as a request for a room: the keys that it opens with, and the rest of its text. */
export function requestOf(message: Message): StartRequest {
  const input = parseText('message', message);
  const parsed = input.kind === 'message' && input.byKeys ? input.parsed : undefined;
  return parsed && 'command' in parsed
    ? startRequestOf(parsed.command, message, true)
    : { message, visible: true, choices: {} };
}

/** Whether an input opens with keys, all of which only say what the room has. */
export function onlyRepeats(input: ParsedInput, state: RoomState): boolean {
  const parsed = input.kind === 'message' && input.byKeys ? input.parsed : undefined;
  return parsed !== undefined && 'command' in parsed && asksNothingNew(parsed.command.options, state);
}

/** Whether an edit has left a message with keys that the room which took it does not have. */
export async function hasOtherKeys(store: Store, message: Message, id: string): Promise<boolean> {
  const input = { ...parseText('message', message), message };
  if (input.kind !== 'message' || !takesKeys(message) || (input.parsed && !input.byKeys)) return false;
  const late = lateKeysOf(input);
  const room = (input.byKeys || late) && (await store.room(id));
  if (!room || !('state' in room)) return false;
  if (concernsWorkspace(late) && !(late?.options && repeatsRoom(late.options, room.state))) return true;
  const keys = input.parsed && 'command' in input.parsed ? input.parsed.command.options : undefined;
  return input.byKeys === true && !(keys && repeatsRoom(keys, room.state));
}

/** Whether a message may have keys, or says that it has none. Its author may have been told to edit it. */
export function concernsKeys(message: Message): boolean {
  const { text } = message;
  const mayBe: IsWorkspace = () => true;
  return (
    takesKeys(message) && (isEscaped(text) || (findStartKeys(text, mayBe) ?? findLateKeys(text, mayBe)) !== undefined)
  );
}

/** In a room's conversation, only a workspace is worth a refusal: other words like keys are mostly about the code. */
function concernsWorkspace(late: LateKeys | undefined): boolean {
  return late !== undefined && (!late.options || late.options.workspace !== undefined);
}

/** Tests for the workspaces that the author may use, other than the one that the message would go to anyway. */
async function otherWorkspaceTest(
  deps: InboundDeps,
  message: Message,
  room: RoomState | undefined,
): Promise<IsWorkspace> {
  const all = inventoryForNewRoom(deps.services, {}).workspaces();
  const usable = all.map(({ name }) => name).filter(await usableWorkspaces(deps, message));
  const others = usable.filter((name) => (room ? name !== room.settings.workspace : usable.length > 1));
  return (typed) => others.some((name) => fold(name) === fold(typed));
}

function lateKeysOf({ message, parsed }: MessageInput, isWorkspace?: IsWorkspace): LateKeys | undefined {
  if (parsed && 'error' in parsed) return undefined;
  const { text, pasted = 0 } = message;
  const topic =
    parsed && 'command' in parsed && parsed.command.name === 'start' ? parsed.command.argument : text.trim();
  const keys = text.trimEnd().slice(0, text.trimEnd().length - topic.length);
  // What was pasted is not its author's own wording.
  return /(?:^|\s)(?:--|—)\s+$/.test(keys)
    ? undefined
    : findLateKeys(text.slice(keys.length, text.length - pasted), isWorkspace);
}

/** The room that a message would go to without its keys. */
async function roomOf(deps: InboundDeps, message: Message, open: Room | undefined): Promise<RoomState | undefined> {
  const [id] = await roomIdsUnder(deps.services.store, message, open?.state);
  if (id === undefined || id === open?.state.id) return open?.state;
  return (await readRoom(deps.services.store, id)) ?? open?.state;
}

async function closedRoomAt(store: Store, { place }: Message): Promise<RoomState | undefined> {
  const room = await lastRoomAt(store, place);
  return room && closedByItself(room) ? room : undefined;
}

/** `attempts` asks for a race, also of a room that has had one. */
function asksNothingNew(keys: Keys, state: RoomState): boolean {
  return keys.attempts === undefined && repeatsRoom(keys, state);
}

function repeatsRoom(keys: Keys, { place, settings, choices, seats, work }: RoomState): boolean {
  const { agents, team, mode, rounds, listen, workspace, branch, pr, thread, budget, attempts } = keys;
  const seated = seats.map(({ agent, name }) => (agent === name ? agent : `${agent}:${name}`));
  const listed = (specs: string[]): string => specs.map((spec) => fold(spec.replace(/^@/, ''))).join();
  const limits: Record<string, number | undefined> = { ...settings.budget };
  const pairs: [unknown, unknown[]][] = [
    [agents && listed(agents), [listed(seated), listed(choices.agents ?? [])]],
    [team, [choices.team]],
    [mode, [settings.mode]],
    [rounds, [settings.rounds]],
    [attempts, [choices.attempts]],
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
