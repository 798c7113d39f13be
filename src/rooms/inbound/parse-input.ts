import { findCommand, type ParseResult, parseCommand } from '../../router/commands/parser.ts';
import type { ButtonAction } from '../../router/model/buttons.ts';
import { parseAction } from '../../router/questions/button-handlers.ts';
import type { StartRequest } from '../opening/room-opener.ts';

/** A message, a command or a click, with what its text says. A message has `parsed` only if it spells a command. */
export type ParsedInput = { message: StartRequest['message'] } & (
  | { kind: 'message'; parsed?: ParseResult }
  | { kind: 'command'; parsed: ParseResult }
  | { kind: 'click'; action?: ButtonAction }
);

export function parseInput(kind: ParsedInput['kind'], message: ParsedInput['message']): ParsedInput {
  const { text, mentionsBot, to } = message;
  if (kind === 'click') return { kind, message, action: parseAction(text) };
  if (kind === 'command') return { kind, message, parsed: parseCommand(text) };
  return { kind, message, parsed: to ? undefined : findCommand(text, mentionsBot) };
}
