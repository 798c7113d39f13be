/** A change to a text file, with the numbers, from 0, of the lines that it `removed` and `added`. */
export interface Edit {
  before: string;
  after: string;
  removed: Set<number>;
  added: Set<number>;
}

const HASH_COMMENTS = /\.(?:py|rb|sh|bash|bats|pl|t|exs?|[rR]|jl|feature|robot|cr)$/;
const SLASH_COMMENTS =
  /\.(?:[cm]?[jt]sx?|go|rs|java|kts?|scala|groovy|cs|fs|php|swift|dart|mm?|c|cc|cpp|cxx|h|hpp|zig)$/;
const QUOTED = String.raw`"""[\s\S]*?(?:"""|$)|"(?:[^"\\\n]|\\.){0,2000}"|'(?:[^'\\\n]|\\.){0,2000}'`;
const REGEX_LITERAL = String.raw`(?<=[(,=:] ?)/(?![*/])(?:[^/\\\n]|\\.){1,300}/`;
const NOT_CODE = {
  hash: new RegExp(
    String.raw`'''[\s\S]*?(?:'''|$)|${QUOTED}|(?<![$\w{])#[^\n]*|(?<=^|\n)=(?:begin|pod)[\s\S]*?(?:\n=(?:end|cut)|$)|<<[-~]?['"]?([A-Z_]+)\b[\s\S]*?(?:\n[ \t]*\1\b|$)`,
    'g',
  ),
  slash: new RegExp(
    String.raw`${QUOTED}|\x60(?:[^\x60\\]|\\[\s\S])*\x60?|//[^\n]*|/\*[\s\S]*?(?:\*/|$)|${REGEX_LITERAL}`,
    'g',
  ),
};

const IMPORT =
  /^[ \t]*(?:import\s*(?:\([^()]*\)|(?:type\s+)?(?:[\w$]+\s*,\s*)?\{[^{}]*\}.*)|import[ \t].*|from[ \t]+\S+[ \t]+import[ \t]*(?:\([^()]*\)|.*)|(?:const|let|var)\s+(?:\{[^{}]*\}|[\w$]+)\s*=\s*(?:require|await import)\([^()]*\);?[ \t\r]*$|(?:pub )?us(?:e|ing)[ \t][\w\\:.{},*\s]{1,1000};)/gm;

/** Code that switches tests off, or changes what the existing ones test, wherever it is added. */
const SWITCHES = [
  /(?<![\w.])(?:test|it|describe|suite|specify)(?:\.\w+)*\.(?:only|skip|skipIf|runIf|todo|fails|failing|fixme)\b/,
  /(?<![\w.])(?:t|context)\.(?:only|runOnly)\(/,
  /(?<![\w.])(?:x(?:it|test|describe|context|specify)|fdescribe|fcontext)\b|^\s*(?:fit|skip|pending|omit)\b\s*(?:$|\(?""|\(\)|if\b|unless\b)/,
  /\b(?:test|it|describe|suite)\b.*\b(?:skip|only|todo|focus)\s*:|\b(?:test|it|describe)\[/,
  /\b(?:pytest|mark|unittest)\.(?:skip\w*|xfail|importorskip|exit|expectedFailure)|@(?:skip\w*|expectedFailure)\b|\bSkipTest\b|\b__test__\b|\bautouse\s*=\s*True|^def load_tests\b/,
  /@(?:Disabled\w*|Ignore)\b|\bassume(?:True|False)\b|#\[ignore|#!?\[cfg\((?!test\))|\[(?:Ignore|Explicit)\b|\bSkip\s*=|\bmarkTest(?:Skipped|Incomplete)\b|\bXCTSkip|\bGTEST_SKIP\b|@(?:module)?tag :skip/,
  /\b(?:process\.(?:exit|reallyExit|exitCode)|Deno\.exit|os\.(?:_exit|Exit)|System\.exit|process::exit|Environment\.Exit|at_exit|atexit)\b(?![\s(=]+[1-9])|\bfunc TestMain\b|^__END__|^\s*#\s*if(?:def)?\b/,
  /\bif\s*\(?\s*(?:false|False|0)\s*[):{]|^\s*set \+e|^(?:true|:)\s*$|^\s*trap\b.*\bEXIT\b/,
  /^(?:jest|vi)\.(?:mock|doMock)\(|^\s*(?:(?:globalThis|global|self)\.)?(?:assert(?:[A-Z]\w*)?|expect)(?:\.\w+)*\s*=[^=]|^(?:test|it|describe)\s*=[^=]/,
];
/** Those that stand in comments. */
const DIRECTIVES = /^\s*(?:\/\/go:build|\/\/ \+build|@(?:skip|ignore|wip)\s*$)/;
/** Code that ends the function that it is in. An exit with a failing status is how a script asserts. */
const LEAVES = /(?<![\w.$])(?:return|(?:exit!?|quit|sys\.exit|raise SystemExit)(?![\s(]+[1-9]))(?![\w$]|\s*[:=.])/;
/** In a new test, these skip only that one. */
const SKIPS = /(?<![\w.])(?:[tbs]|ctx|context|this|self)(?:\.T\(\))?\.(?:skip|todo|skipTest|Skip|Skipf|SkipNow)\(/;
/** What reaches beyond its own file, where a runner loads all tests into one process. */
const STOPS_OTHERS =
  /\.only\b|\bf(?:it|describe|context)\b[ (]|\bfocus:|\b(?:_?exit|Exit|reallyExit|exitCode|at_exit|atexit|TestMain|load_tests)\b|\bfunc init\(|\bsys\.modules\b|\brequire\.cache\b|^(?:\w+\.)+\w+\s*=[^=]|^setattr\(/m;
const ASSIGNS = /^\s*(?:(?:const|let|var)\s+)?([\w$]+)\s*=[^=]/;
/** A condition with no braces, which governs the next line. */
const BARE_CONDITION = /^\s*(?:if|while|for)\s*\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)\s*$/;
const MAX_FUNCTION_LINES = 500;
const BEGINS_FUNCTION =
  /=>|->|\b(?:function|def|func|fn|fun|sub|lambda)\b|^\s*(?:it|test|specify|@test)\b|^\s*(?!(?:\}\s*)?(?:if|else|for|foreach|while|switch|catch|try|with|elif|using)\b)[\w<][^=(]*\(.*\)[\w\s,:<>[\]]*\{?\s*$/;

/**
 * Whether an edit does more to a test file than add cases, with the imports that they need. Only the lines from `start`
 * on count. With no edit, the file was deleted or cannot be compared.
 */
export function weakensTests(path: string, edit: Edit | undefined, start = { before: 0, after: 0 }): boolean {
  if (!edit) return true;
  const removed = [...edit.removed].filter((n) => n >= start.before);
  const added = [...edit.added].filter((n) => n >= start.after);
  if (losesLines(edit, removed, added)) return true;
  const pattern = HASH_COMMENTS.test(path) ? NOT_CODE.hash : SLASH_COMMENTS.test(path) && NOT_CODE.slash;
  if (!pattern) return false;
  const codeOf = (text: string): string[] =>
    text.replace(pattern, (found) => found.replace(/[^\n]+/g, '""')).split('\n');
  const [before, after, written] = [codeOf(edit.before), codeOf(edit.after), edit.after.split('\n')];
  const imported = new Set(importsOf(before.join('\n')).flatMap(({ words }) => words));
  const isSwitch = (n: number): boolean => {
    const line = (after[n] ?? '').slice(0, 500);
    if (DIRECTIVES.test(written[n] ?? '') || SWITCHES.some((each) => each.test(line))) return true;
    if (BARE_CONDITION.test(line) && !edit.added.has(n + 1)) return true;
    const hidesImport = imported.has(ASSIGNS.exec(line)?.[1] ?? '') && !/\b(?:require|import)\(/.test(line);
    if (SKIPS.test(line) && !isInNewTest(after, n, edit.added)) return true;
    return (hidesImport || LEAVES.test(line)) && !isInNewFunction(after, n, edit.added);
  };
  return (
    added.some(isSwitch) || enclosesOldLines(edit, before, after, start.before) || redefines(before, after, imported)
  );
}

/** Whether a new test file could switch off the existing ones, or change what they test. */
export function mayStopOtherTests(path: string, text: string): boolean {
  return path.includes('__mocks__/') || STOPS_OTHERS.test(text);
}

/** Whether a line is in a test that was added with it, and not in a hook that runs before the existing ones. */
function isInNewTest(lines: string[], at: number, added: Set<number>): boolean {
  for (let n = at; added.has(n); n--) {
    const line = (lines[n] ?? '').slice(0, 500);
    if (/^\s*(?:func (?:\(.*?\) )?Test|(?:async )?def test|(?:it|test)\()/.test(line)) return true;
    if (BEGINS_FUNCTION.test(line) && !SKIPS.test(line)) return false;
  }
  return false;
}

/** Whether a line is gone, other than an import that has only gained names, or one that has gained a comma or been aligned. */
function losesLines({ before, after }: Edit, removed: number[], added: number[]): boolean {
  const [old, now] = [before.split('\n'), after.split('\n')];
  const [oldImports, newImports] = [importsOf(before), importsOf(after)];
  const widened = oldImports.filter(({ words }) =>
    newImports.some((each) => words.every((word) => each.words.includes(word))),
  );
  const come = new Set(added.map((n) => now[n]?.trimEnd()));
  // A new field with a longer name makes `gofmt` pad its neighbours.
  const unpadded = (line = ''): string =>
    line.replace(/"(?:[^"\\]|\\.)*"|`.*|(?<=\S) +/g, (part) => part.trim() || ' ');
  const aligned = new Set(added.flatMap((n) => (now[n]?.startsWith('\t') ? unpadded(now[n]) : [])));
  // A last line with no line break counts as changed when another follows it.
  const isKept = (line: string, n: number): boolean =>
    line === '' ||
    come.has(`${line},`) ||
    (!come.has(line) && aligned.has(unpadded(line))) ||
    (n === old.length - 1 && come.has(line));
  return removed.some(
    (n) => !isKept((old[n] ?? '').trimEnd(), n) && !widened.some(({ first, last }) => first <= n && n <= last),
  );
}

function importsOf(text: string): { first: number; last: number; words: string[] }[] {
  let [line, at] = [0, 0];
  return Array.from(text.matchAll(IMPORT), ({ 0: found, index }) => {
    line += text.slice(at, index).split('\n').length - 1;
    at = index;
    // `fake as total` is one word, so that it does not pass for `total`.
    const words = found.replace(/\s+as\s+|(?<=\w):\s+/g, '=').match(/[^\s,;:(){}'"]+/g) ?? [];
    return { first: line, last: line + found.split('\n').length - 1, words };
  });
}

/** Whether a line that has stayed is now in a comment, a string or a new block. */
function enclosesOldLines({ removed, added }: Edit, before: string[], after: string[], start: number): boolean {
  const kept = (lines: string[], changed: Set<number>): { n: number; code: string }[] => {
    let depth = 0;
    return lines.flatMap((line, n) => {
      const code = /\w/.test(line) ? `${depth} ${line.trim()}` : '';
      depth += line.split('{').length - line.split('}').length;
      return changed.has(n) ? [] : { n, code };
    });
  };
  const now = kept(after, added);
  const inImports = new Set(
    importsOf(after.join('\n')).flatMap(({ first, last }) =>
      Array.from({ length: last - first + 1 }, (_, n) => first + n),
    ),
  );
  return kept(before, removed).some(
    ({ n, code }, index) =>
      n >= start && code !== '' && code !== now[index]?.code && !inImports.has(now[index]?.n ?? -1),
  );
}

/** Whether the function that a line is in was added with it, so that leaving it cuts no existing test short. */
function isInNewFunction(lines: string[], at: number, added: Set<number>): boolean {
  const own = (lines[at] ?? '').slice(0, 500);
  if (
    /=>|->|\b(?:function|def|func|fn|lambda)\b|^\s*(?!if\b|for\b|while\b)\w+\(.*\)\s*\{/.test(
      own.slice(0, Math.max(0, own.search(LEAVES))),
    )
  )
    return true;
  let indent = own.search(/\S/);
  for (let n = at - 1; n >= Math.max(0, at - MAX_FUNCTION_LINES) && indent > 0; n--) {
    const line = (lines[n] ?? '').slice(0, 500);
    const depth = line.search(/\S/);
    if (depth < 0 || depth >= indent || /^\s*(?:\{\s*$|\)|""\s*$)/.test(line)) continue;
    if (BEGINS_FUNCTION.test(line)) return added.has(n);
    if (/__name__\s*==/.test(line)) return added.has(n);
    indent = depth;
  }
  return false;
}

/** Whether a function or class is defined once more, which in a script takes the place of the first. */
function redefines(before: string[], after: string[], imported: Set<string>): boolean {
  const namesIn = (lines: string[]): string[] => {
    let outer = '';
    return lines.flatMap((line) => {
      const [, indent, name] = /^([ \t]*)(?:async )?(?:def|class|function) (\w+)/.exec(line) ?? [];
      if (!name) return [];
      if (indent === '') outer = name;
      return indent === '' ? name : name.startsWith('test') ? `${outer}.${name}` : [];
    });
  };
  const count = (names: string[]): Map<string, number> =>
    names.reduce((counts, name) => counts.set(name, (counts.get(name) ?? 0) + 1), new Map<string, number>());
  const old = count(namesIn(before));
  return [...count(namesIn(after))].some(
    ([name, times]) => times > (old.get(name) ?? (imported.has(name) ? 0 : times)),
  );
}
