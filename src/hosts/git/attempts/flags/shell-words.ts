const TOKEN =
  /(?<=^|\s)#.*|\d*(?:>>?|&>)[&|]?\s*[^\s;&|()]*|[;&|()\n`]|(?:[^\s;&|()<>`'"\\]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")+/g;

/** What a script uses for its own folder. */
const OWN_FOLDER = /\$\(\s*dirname (?:-- )?"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?"?\s*\)|\$\{0%\/\*\}/g;
const TOP_FOLDER = /\$\(git rev-parse --show-toplevel\)/g;

/**
 * Splits shell text into commands and their words, with `(` and `)` as commands of their own. Unlike the parser for
 * approvals, it makes the best of any text. `folder` is that of the script, from the top of the repository.
 */
export function shellCommands(text: string, folder: string): string[][] {
  const plain = text
    .replaceAll('\\\n', ' ')
    .replace(OWN_FOLDER, () => `/${folder}`)
    .replace(TOP_FOLDER, '/')
    .replace(/\$\{?PWD\}?|\$\((?:pwd|CURDIR)\)/g, '.');
  const commands: string[][] = [[]];
  for (const [token] of plain.matchAll(TOKEN)) {
    if (/^(?:#|\d*&?>)/.test(token)) continue;
    if (token === '(' || token === ')') commands.push([token], []);
    else if (/^[;&|\n`]$/.test(token)) commands.push([]);
    else commands.at(-1)?.push(token.replace(/\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/g, '$1$2$3'));
  }
  return commands.filter((words) => words.length > 0);
}

/** The recipes of these targets of a Makefile or justfile and of those that they depend on. With none, of the first. */
export function recipesOf(text: string, targets: string[]): string[] {
  const plain = text.replaceAll('\r', '').replaceAll('\\\n', ' ');
  const variables = new Map(
    Array.from(plain.matchAll(/^(\w+)\s*[:?]?=\s*(.*)/gm), ([, name, value = '']) => [name, value]),
  );
  variables.set('MAKE', 'make');
  const expand = (line: string): string =>
    line.replace(
      /\$[({](\w+)[)}]|\{\{\s*(\w+)\s*\}\}/g,
      (all, make?: string, just?: string) => variables.get(make ?? just) ?? all,
    );
  const rules = Array.from(
    plain.matchAll(/^@?([^\s#.:=][^\n:]*)::?(?!=)(.*)((?:\n(?:[ \t].*|#.*|(?=\n)))*)/gm),
    ([, names = '', rest = '', body = '']) => {
      const [needs = '', ...inline] = rest.split(';');
      return {
        names: expand(names).split(/\s+/),
        needs: expand(needs).split(/[\s()]+/),
        lines: [inline.join(';'), ...body.split('\n')],
      };
    },
  );
  const wanted = new Set(targets.length > 0 ? targets : rules[0]?.names);
  const lines: string[] = [];
  for (const target of wanted)
    for (const rule of rules.filter(({ names }) => target !== '' && names.includes(target))) {
      for (const need of rule.needs) wanted.add(need);
      lines.push(...rule.lines.map((line) => expand(line).replace(/^\s*[@+-]*/, '')));
    }
  return lines.filter(Boolean);
}

/** A glob as a regular expression. Node 20 has `path.matchesGlob` only with a warning. */
export function globPattern(glob: string): RegExp {
  const sourceOf = (text: string): string =>
    text.replace(/\*\*\/|\*+|\?|\[[^\]]+\]|\{[^{}]*\}|\W/g, (part) => {
      if (part.startsWith('*')) return part === '**/' ? '(?:.*/)?' : part === '*' ? '[^/]*' : '.*';
      if (part === '?' || /^\[./.test(part)) return '[^/]';
      return /^\{./.test(part) ? `(?:${part.slice(1, -1).split(',').map(sourceOf).join('|')})` : `\\${part}`;
    });
  return new RegExp(`^${sourceOf(glob)}$`, 's');
}
