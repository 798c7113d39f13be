import { stripVTControlCharacters } from 'node:util';

/** How much of a log's end is read. A runner's cleaning up comes after the failure, and can be long. */
export const LOG_BYTES = 256 * 1024;
const MAX_CHARACTERS = 16_000;
const TIMESTAMP = /^\uFEFF?\d{4}-\d\d-\d\dT[\d:.]+Z ?/;

/** The lines up to a job's last error, without times and escape codes. */
export function plainLog({ text, cut }: { text: string; cut: boolean }): string {
  const lines = (cut ? fromWholeLine(text) : text).split(/\r?\n/).map((line) =>
    // A progress bar redraws its line after a carriage return.
    stripVTControlCharacters(line.replace(TIMESTAMP, '').split('\r').findLast(Boolean) ?? '').replace(
      /[^\P{Cc}\t]|\p{Bidi_Control}/gu,
      '',
    ),
  );
  const lastError = lines.findLastIndex((line) => line.startsWith('##[error]'));
  const log = (lastError < 0 ? lines : lines.slice(0, lastError + 1)).join('\n').trimEnd();
  return log.length > MAX_CHARACTERS ? fromWholeLine(log.slice(-MAX_CHARACTERS)) : log;
}

/** Drops a line that was cut, or failing that a word, since the mask would not know half of a secret. */
function fromWholeLine(text: string): string {
  const lineEnd = text.trimEnd().indexOf('\n');
  return lineEnd >= 0 ? text.slice(lineEnd + 1) : text.replace(/^\S*\s?/, '');
}
