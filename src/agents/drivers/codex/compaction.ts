import { piecesOf } from '../text-pieces.ts';

/** A turn's `additionalContext`. Codex sends the model each entry that has changed, and all of them after a compaction. */
export function contextEntries(standing: Record<string, string>): Record<string, object> {
  const entries = Object.entries(standing).flatMap(([name, text]) =>
    piecesOf(text).map((value, index) => [
      // Codex sorts the entries by name.
      index === 0 ? name : `${name}_part_${String(index + 1).padStart(2, '0')}`,
      { kind: 'application', value },
    ]),
  );
  return Object.fromEntries(entries);
}
