import type { ShellWord } from './shell-parser.ts';

type ArgumentCheck = (args: string[]) => boolean;

/** Whether a command only reads and prints. It may read any file that its user can. */
export function isReadOnlyCommand([program, ...args]: ShellWord[]): boolean {
  if (!program || program.isPattern) return false;
  if (ALWAYS_READ_ONLY.has(program.value)) return true;
  // A pattern could put a file's name where the script stands.
  if (TAKES_SCRIPT.has(program.value) && args.some(({ isPattern }) => isPattern)) return false;
  // `*.ts` could match a file named `--output=x.ts`. `src/*.ts` could not.
  if (args.some(({ value, isPattern }) => isPattern && /^[-*?[{^]/.test(value))) return false;
  return PROGRAMS.get(program.value)?.(args.map(({ value }) => value)) ?? false;
}

/** No option of these writes a file or runs a program, in their GNU or BSD versions. */
const ALWAYS_READ_ONLY = names(
  'basename cat cmp cut dirname du echo head ls nl paste pwd readlink realpath stat tail tr true wc which',
);

const TAKES_SCRIPT = names('awk jq');

const GREP_OPTIONS = `after-context before-context color context count files-with-matches files-without-match fixed-strings
  ignore-case invert-match line-number max-count null only-matching quiet regexp text word-regexp`;

const FIND_OPTIONS =
  names(`-H -L -P -a -and -depth -empty -executable -false -iname -ipath -iregex -ls -maxdepth -mindepth
  -mmin -mtime -name -newer -not -o -or -path -perm -print -print0 -printf -prune -quit -regex -regextype -size -true -type
  -wholename -xdev`);

const gitHistory = options(
  /^-[abcimpsuwzEFPRW]*(?:[nCMU]?\d*|[GLS].*)$/,
  `abbrev abbrev-commit after all author before branches cached check color committer compact-summary date decorate
  diff-filter exit-code find-renames first-parent follow format full-history graph grep ignore-all-space ignore-space-change
  left-right max-count merge-base merges name-only name-status no-color no-decorate no-ext-diff no-index no-merges no-patch
  no-renames no-textconv numstat oneline patch pretty quiet raw relative remotes reverse shortstat since skip staged stat
  summary tags topo-order unified until word-diff`,
);

const jqOptions = options(/^-[cejnrsRS]+$/, 'arg compact-output null-input raw-input raw-output slurp sort-keys');

const GIT = new Map<string, ArgumentCheck>([
  ['blame', options(/^-[beflnpstw]*(?:[CM]\d*|L.*)?$/, 'abbrev date line-porcelain porcelain show-email')],
  ['branch', listsBranches],
  ['diff', gitHistory],
  [
    'grep',
    options(
      /^-[achilnoqvwzEFHILPW]*(?:[ABCm]?\d*|e.*)$/,
      `${GREP_OPTIONS} and break cached extended-regexp full-name heading name-only no-color not or untracked`,
    ),
  ],
  ['log', gitHistory],
  [
    'ls-files',
    options(
      /^-[cdimostuz]+$/,
      'cached deleted directory error-unmatch exclude exclude-standard full-name ignored modified others stage unmerged',
    ),
  ],
  ['merge-base', options(/^-a$/, 'all fork-point is-ancestor')],
  [
    'rev-parse',
    options(
      /^-q$/,
      'abbrev-ref git-common-dir git-dir is-inside-work-tree quiet short show-prefix show-toplevel symbolic-full-name verify',
    ),
  ],
  ['shortlog', options(/^-[ens]+$/, 'after all author before email no-merges numbered since summary until')],
  ['show', gitHistory],
  [
    'status',
    options(/^-[bsvz]*(?:u(?:no|normal|all)?)?$/, 'branch ignored long porcelain short untracked-files verbose'),
  ],
]);

// Each comment names what the list leaves out on purpose.
const PROGRAMS = new Map<string, ArgumentCheck>([
  ['awk', isReadOnlyAwk],
  // -l runs pr.
  [
    'diff',
    options(/^-[abcipqrsuwyBN]*(?:[CU]\d*|x)?$/, 'brief color exclude ignore-all-space new-file recursive unified'),
  ],
  // -C writes a file, and -z runs decompressors.
  ['file', options(/^-[bhikL]+$/, 'brief dereference mime mime-encoding mime-type')],
  // -delete, -exec, -ok, -fprint, -fls and their variants. The digits are for `-mtime -7` and `-size -10k`.
  ['find', (args) => args.every((arg) => !isOption(arg) || FIND_OPTIONS.has(arg) || /^-\d+[ckMG]?$/.test(arg))],
  ['git', isReadOnlyGit],
  // Where grep is ugrep, --filter runs a program and --save-config writes a file.
  [
    'grep',
    options(
      /^-[abchilnoqrsvwxEFHILPR]*(?:[ABCm]?\d*|e.*)$/,
      `${GREP_OPTIONS} binary-files exclude exclude-dir extended-regexp include no-filename no-messages perl-regexp
      recursive with-filename`,
    ),
  ],
  // A filter can read the environment, and files that no argument names.
  [
    'jq',
    (args) => jqOptions(args) && !args.some((arg) => /(?<![.\w])(?:env|ENV|import|include|modulemeta)\b/.test(arg)),
  ],
  // --pre, --hostname-bin and -z run programs.
  [
    'rg',
    options(
      /^-[acilnopqsuvwxFHILNPSU0]*(?:[ABCMm]\d*|[egtT].*)?$/,
      `${GREP_OPTIONS} case-sensitive column count-matches files follow glob heading hidden iglob json max-columns max-depth
      multiline no-filename no-heading no-ignore no-line-number no-messages pcre2 smart-case sort stats type type-not
      vimgrep with-filename`,
    ),
  ],
  // -i writes, and a script can write or run anything, so it may only print lines by number.
  [
    'sed',
    ([flag, script = '', ...files]) =>
      flag === '-n' &&
      script.split(';').every((part) => /^ *(?:\d+|\$)(?:,(?:\d+|\$))?p$/.test(part)) &&
      !files.some(isOption),
  ],
  // -o and -T write, and --compress-program runs one.
  ['sort', options(/^-[bdfghnrsuzV]*(?:[kt].*)?$/, 'field-separator ignore-case key numeric-sort reverse unique')],
  // uniq writes to its second file.
  ['uniq', (args) => args.every((arg) => /^-[cdiu]+$/.test(arg))],
]);

/** What runs a program, reads the environment or opens a file that no argument names, in any awk. */
const AWK_ESCAPES = /system|getline|ARGV|ENVIRON|SYMTAB|@|\/inet/;

/** `>` and `|` redirect only after a `print`. Before the first, they compare or are part of a pattern. */
function isReadOnlyAwk([first = '', ...rest]: string[]): boolean {
  if (/^-[Fv]/.test(first)) return isReadOnlyAwk(first.length > 2 ? rest : rest.slice(1));
  const [, printing = ''] = /print(.*)/s.exec(first) ?? [];
  return !/[>|]/.test(printing) && ![first, ...rest].some((arg) => isOption(arg) || AWK_ESCAPES.test(arg));
}

/** No option may come before the subcommand but `--no-pager`: `-c`, `-C` and `--git-dir` choose what git runs. */
function isReadOnlyGit(args: string[]): boolean {
  const [subcommand = '', ...rest] = args[0] === '--no-pager' ? args.slice(1) : args;
  // In a format, `%G?` and its kin run gpg.
  return !rest.some((arg) => /%[-+ ]?G/.test(arg)) && (GIT.get(subcommand)?.(rest) ?? false);
}

/** A name makes a branch, unless an option has turned the command into a listing. */
function listsBranches(args: string[]): boolean {
  const filters = args.filter((arg) => /^--(?:list|(?:no-)?(?:contains|merged))$/.test(arg));
  const isDisplay = (arg: string): boolean =>
    /^(?:-[arv]+|--(?:all|no-color|remotes|show-current|verbose)|--sort=-?(?:refname|\w+date))$/.test(arg);
  return args.every((arg) => filters.includes(arg) || isDisplay(arg) || (filters.length > 0 && !isOption(arg)));
}

/**
 * Allows bundles that match `short`, and long options by their full names. Words after `--` are checked too, since an
 * option can take `--` as its value, as in `rg -e -- --pre=x`.
 */
function options(short: RegExp, long: string): ArgumentCheck {
  const known = names(long);
  const isKnown = (arg: string): boolean =>
    arg.startsWith('--') ? arg === '--' || known.has(arg.slice(2).split('=')[0] ?? '') : short.test(arg);
  return (args) => args.filter(isOption).every(isKnown);
}

function isOption(arg: string): boolean {
  return arg.startsWith('-') && arg !== '-';
}

function names(list: string): Set<string> {
  return new Set(list.split(/\s+/));
}
