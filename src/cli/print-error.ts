import { escapeTerminal } from '../base/terminal.ts';

/** Writes a line to standard error, with any terminal control codes spelt out. */
export function printError(text: string): void {
  process.stderr.write(`${escapeTerminal(text)}\n`);
}
