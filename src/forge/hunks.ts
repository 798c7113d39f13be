/** For each file, the first and last line of each hunk, in the new version. */
export type Hunks = Map<string, [number, number][]>;

const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

export function isInHunks(hunks: Hunks, { path, line }: { path: string; line: number }): boolean {
  return hunks.get(path)?.some(([first, last]) => line >= first && line <= last) ?? false;
}

export function rangesIn(patch: string): [number, number][] {
  return Array.from(patch.matchAll(/(?<=^|\n)@@ -[\d,]+ \+(\d+)(?:,(\d+))? @@/g), ([, start, count = '1']) => [
    Number(start),
    Number(start) + Number(count) - 1,
  ]);
}

/** The hunks of a whole diff, as git prints it. */
export function hunksOfDiff(diff: string): Hunks {
  const hunks: Hunks = new Map();
  for (const file of diff.split('\ndiff --git ')) {
    // The first such line is the header. A later one is an added line that starts with "++".
    const name = /\n\+\+\+ ([^\t\n]+)/.exec(file)?.[1];
    if (name && name !== '/dev/null') hunks.set(unquoted(name).replace(/^b\//, ''), rangesIn(file));
  }
  return hunks;
}

/** Git quotes an unusual name as C does, with octal escapes for its bytes. */
function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  const bytes = Buffer.from(name.slice(1, -1))
    .toString('latin1')
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  return Buffer.from(bytes, 'latin1').toString();
}
