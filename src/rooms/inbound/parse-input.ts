import { findCommand, type ParseResult, parseCommand } from '../../router/commands/parser.ts';
import { findStartKeys } from '../../router/commands/start-keys.ts';
import type { ButtonAction } from '../../router/model/buttons.ts';
import type { Message } from '../../router/model/chat.ts';
import { parseAction } from '../../router/questions/button-handlers.ts';
import type { StartRequest } from '../opening/room-opener.ts';
import { isStartVerb } from '../resuming/pending-starts.ts';

/** A message, a command or a click, with what its text says. A message has `parsed` only if it spells a command. */
export type ParsedInput = { message: StartRequest['message'] } & ParsedText;
export type MessageInput = ParsedInput & { kind: 'message' };

type ParsedText =
  /** With `byKeys`, it spells `start` by opening with that command's keys. */
  | { kind: 'message'; parsed?: ParseResult; byKeys?: boolean }
  | { kind: 'command'; parsed: ParseResult }
  | { kind: 'click'; action?: ButtonAction };

export function mayOpenRoom(input: ParsedText): boolean {
  if (input.kind === 'click') return isStartVerb(input.action?.verb);
  const name = input.parsed && 'command' in input.parsed ? input.parsed.command.name : undefined;
  return name === 'start' || name === 'run';
}

export function parseInput(kind: ParsedInput['kind'], message: ParsedInput['message']): ParsedInput {
  return { ...parseText(kind, message), message };
}

export function parseText(kind: ParsedText['kind'], message: Pick<Message, 'text'> & Partial<Message>): ParsedText {
  const { text, mentionsBot = false, to } = message;
  if (kind === 'click') return { kind, action: parseAction(text) };
  if (kind === 'command') return { kind, parsed: parseCommand(text) };
  const keys = takesKeys(message) ? findStartKeys(text) : undefined;
  return keys
    ? { kind, parsed: keys, byKeys: true }
    : { kind, parsed: to ? undefined : findCommand(text, mentionsBot) };
}

/** Whether a message is said to the bot, and so could open a room. */
export function takesKeys({ mentionsBot, direct, repliesToBot, to }: Partial<Message>): boolean {
  return !to && Boolean(mentionsBot || direct || repliesToBot);
}
