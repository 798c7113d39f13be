import {
  ABSENT,
  entriesOf,
  type FileChange,
  isFile,
  type ObjectStore,
  SUBMODULE,
  type TreeEntry,
} from '../../object-store.ts';
import { bytesOf, textOf } from '../../run-git.ts';
import { filesOfCheck } from './check-command.ts';
import { roleOfNamed } from './named-files.ts';
import { hasRunnerPart, isRunnerSetup, onlyAddsFixtures, runnerPartOf } from './runner-setup.ts';
import { type Edit, mayStopOtherTests, weakensTests } from './test-edits.ts';
import { inlineTestsAt, isListedInBuild, isTestFile } from './test-files.ts';

interface Flags {
  tests: string[];
  checkFiles: string[];
  /** The changes to take back for a check with the originals. */
  replaced: FileChange[];
  /** New tests, which that check goes without, as they may need what was added to an original. */
  leftOut: FileChange[];
}

/** Each file read is a git process. A changed test past either limit is flagged unread. */
const MOST = { files: 300, bytes: 1_000_000 };

/** Finds the changes since the tree `first` that could make the check pass without the work being right. */
export async function findFlags(
  store: ObjectStore,
  first: string,
  changes: FileChange[],
  check: string | undefined,
): Promise<Flags> {
  const flags: Flags = { tests: [], checkFiles: [], replaced: [], leftOut: [] };
  if (changes.length === 0) return flags;
  const { prefix } = store.paths.repository;
  let listed: Map<string, TreeEntry> | undefined;
  const firstFiles = async (): Promise<Map<string, TreeEntry>> =>
    (listed ??= new Map(entriesOf(await store.differences(await store.emptyTree(), first), 'to')));
  const used = check ? await filesOfCheck(check, prefix, readerOf(store, firstFiles)) : undefined;
  // Most runners fail when they find no test, so a project's first tests stay.
  const hadTests = async (): Promise<boolean> =>
    [...(await firstFiles()).keys()].some((path) => path.startsWith(bytesOf(prefix)) && isTestFile(path));
  let read = 0;
  const newTests: FileChange[] = [];
  for (const change of changes) {
    const { path, from, to } = change;
    const name = textOf(path);
    const existed = from.mode !== ABSENT;
    // A workspace that lies in a folder such as `test` or `src` is not all tests, or all source.
    const inner = name.startsWith(prefix) ? name.slice(prefix.length) : name;
    const isTest = isTestFile(inner);
    const isWeakened = isTest && existed && (++read > MOST.files || weakensTests(name, await editOf(store, change)));
    const texts = (): Promise<[string, string]> => Promise.all([textIn(store, from), textIn(store, to)]);
    let role: ReturnType<typeof roleOfNamed> = 'work';
    let isPutBack = isTest && existed;
    if (used && hasRunnerPart(name)) {
      const [before, after] = await texts();
      // A new package brings scripts of its own.
      const scripts = existed || used.named.has(name) ? used.scripts : new Set<string>();
      if (runnerPartOf(name, before, scripts) !== runnerPartOf(name, after, scripts)) role = 'check';
    } else if (used && isRunnerSetup(name)) {
      isPutBack = await hadTests();
      if (isWeakened || !name.endsWith('conftest.py') || !onlyAddsFixtures(...(await texts()))) role = 'check';
    } else if (used && isTest) {
      if (isWeakened && used.named.has(name)) role = 'check';
      if (!existed && !used.named.has(name) && !isListedInBuild(inner) && (await hadTests())) {
        newTests.push(change);
        isPutBack = ++read > MOST.files || mayStopOtherTests(name, await textIn(store, to));
      }
    } else if (used && (used.named.has(name) || (existed && used.matches(name)))) {
      const [before, after] = await texts();
      role = roleOfNamed(inner, existed ? before : undefined, after);
    }

    if (isWeakened) flags.tests.push(path);
    if (role !== 'work') flags.checkFiles.push(path);
    if (role === 'check' || isPutBack) flags.replaced.push(change);
    // Such a file also has the code under test, so it cannot be put back.
    else if (existed && name.endsWith('.rs') && ++read <= MOST.files && (await weakensInlineTests(store, change)))
      flags.tests.push(path);
  }
  flags.leftOut = newTests.filter((change) => !flags.replaced.includes(change));
  return flags;
}

async function weakensInlineTests(store: ObjectStore, change: FileChange): Promise<boolean> {
  const before = inlineTestsAt(await textIn(store, change.from));
  if (before === undefined) return false;
  const edit = await editOf(store, change);
  const after = edit && inlineTestsAt(edit.after);
  return after === undefined || weakensTests(change.path, edit, { before, after });
}

/** Undefined if the change is more than one to the lines of a text file. */
async function editOf(store: ObjectStore, { from, to }: FileChange): Promise<Edit | undefined> {
  if (!isFile(from) || !isFile(to) || (from.mode === '100755' && to.mode !== from.mode)) return undefined;
  const [before, after] = [await textIn(store, from), await textIn(store, to)];
  if ([before, after].some((text) => text.includes('\0') || text.length > MOST.bytes)) return undefined;
  const flags = ['-U0', '--inter-hunk-context=0', '--text', '--no-color', '--no-ext-diff', '--no-textconv'];
  const patch = await store.own.run(['diff', ...flags, '--minimal', '--indent-heuristic', from.id, to.id]);
  const edit: Edit = { before, after, removed: new Set(), added: new Set() };
  for (const [, old, gone = 1, now, come = 1] of patch.matchAll(/(?<=\n)@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g)) {
    for (let n = 0; n < Number(gone); n++) edit.removed.add(Number(old) - 1 + n);
    for (let n = 0; n < Number(come); n++) edit.added.add(Number(now) - 1 + n);
  }
  return edit;
}

async function textIn(store: ObjectStore, entry: TreeEntry): Promise<string> {
  return entry.mode === ABSENT || entry.mode === SUBMODULE ? '' : store.own.run(['cat-file', 'blob', entry.id]);
}

/** Returns a function that reads one of these files as text. */
function readerOf(
  store: ObjectStore,
  files: () => Promise<Map<string, TreeEntry>>,
): (path: string) => Promise<string | undefined> {
  let read = 0;
  return async (path) => {
    const entry = (await files()).get(bytesOf(path));
    if (!entry || !isFile(entry) || ++read > MOST.files) return undefined;
    const text = await textIn(store, entry);
    return text.length > MOST.bytes || text.includes('\0') ? undefined : textOf(text);
  };
}
