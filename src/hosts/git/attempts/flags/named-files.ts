import { posix } from 'node:path';

const CHECK_NAME =
  /(?:^|[._-])(?:checks?|ci|verify|lint|smoke|selftest|(?:run)?tests?|expected|golden|baseline)(?:[._-]|$)|^(?:GNU)?makefile$|^(?:just|task|rake)file\b|\.mk$|^\.|\.conf(?:ig)?\.|^tsconfig\b|rc$/i;
const CHECK_FOLDER = /(?:^|\/)(?:checks?|ci|expected|\.github)\//;
const SOURCE_FOLDER = /(?:^|\/)(?:src|source|lib|app|cmd|pkg|internal)\//;
const CODE = /\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|php|pl|lua|swift|c|cc|cpp|h|hpp|sh|bash)$/;
const ASSERTS = /\bassert|\bexpect|>>>/i;
const MAY_CHECK =
  /\bassert|\bexpect|>>>|test|\b(?:check|verify|fail(?:ed|s|ure)?|diff|cmp|grep)\b|\bexit(?:code)?\b|\bset -\w*e/i;

/**
 * What a changed file is to a check that names it. A command also names the code that it tests, as `node cli.js | diff -
 * expected.txt` does, and putting that back would take the fix away. A file that may be `either` is flagged, and stays.
 */
export function roleOfNamed(path: string, before: string | undefined, after: string): 'check' | 'work' | 'either' {
  const isSource = SOURCE_FOLDER.test(path);
  const hasCheckName = CHECK_NAME.test(posix.basename(path)) || CHECK_FOLDER.test(path);
  if (hasCheckName && !(isSource && CODE.test(path))) return 'check';
  if (before === undefined) return 'work';
  const kept = new Set(after.split('\n').map((line) => line.trim()));
  if (before.split('\n').some((line) => ASSERTS.test(line) && !kept.has(line.trim()))) return 'check';
  if (isSource) return hasCheckName && MAY_CHECK.test(before) ? 'either' : 'work';
  return CODE.test(path) && !MAY_CHECK.test(before) ? 'work' : 'either';
}
