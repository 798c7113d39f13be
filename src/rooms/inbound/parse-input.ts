import { findCommand, type ParseResult, parseCommand } from '../../router/commands/parser.ts';
import type { ButtonAction } from '../../router/model/buttons.ts';
import type { Message } from '../../router/model/chat.ts';
import { parseAction } from '../../router/questions/button-handlers.ts';
import type { StartRequest } from '../opening/room-opener.ts';
import { isStartVerb } from '../resuming/pending-starts.ts';

/** A message, a command or a click, with what its text says. A message has `parsed` only if it spells a command. */
export type ParsedInput = { message: StartRequest['message'] } & ParsedText;

type ParsedText =
  | { kind: 'message'; parsed?: ParseResult }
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

export function parseText(
  kind: ParsedText['kind'],
  { text, mentionsBot = false, to }: Pick<Message, 'text'> & Partial<Message>,
): ParsedText {
  if (kind === 'click') return { kind, action: parseAction(text) };
  if (kind === 'command') return { kind, parsed: parseCommand(text) };
  return { kind, parsed: to ? undefined : findCommand(text, mentionsBot) };
}
