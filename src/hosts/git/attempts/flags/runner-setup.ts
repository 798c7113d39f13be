import { posix } from 'node:path';
import { z } from 'zod';

/** Files that a test runner or a package manager loads without being told to. */
const SETUP_FILES = [
  /^(?:conftest|sitecustomize|usercustomize|pytest|unittest|noxfile)\.py$|^\.?pytest\.(?:ini|toml)$|^(?:tox\.ini|\.coveragerc)$/,
  /^\.(?:mocharc|taprc|nycrc|c8rc)(?:\.\w+)?$|^mocha\.opts$|^jasmine\.(?:json|m?js)$|^setupTests\.\w+$/,
  /^(?:jest|vitest|ava|karma|playwright|cypress|wdio|nyc)(?:\.[\w-]+)?[.-](?:config|conf|setup|workspace|projects)(?:\.[\w-]+)?\.\w+$/,
  /^(?:\.npmrc|\.yarnrc(?:\.yml)?|\.pnpmfile\.cjs|bunfig\.toml)$/,
  /^(?:\.rspec|phpunit(?:\.dist)?\.xml(?:\.dist)?|junit-platform\.properties|testng\.xml|nextest\.toml|.+\.runsettings)$/,
];
const SETUP_PATHS =
  /(?:^|\/)(?:\.cargo\/config(?:\.toml)?|\.mvn\/(?:maven|jvm)\.config|(?:pytest|unittest)\/__main__\.py)$/;

const PACKAGE_KEYS = ['jest', 'mocha', 'ava', 'vitest', 'tap', 'jasmine', 'c8', 'nyc'];
const packageSchema = z.looseObject({ scripts: z.record(z.string(), z.string()).optional().catch(undefined) });

const PYTHON_SECTIONS = /^\[(?:tool[.:])?(?:pytest|tox|coverage)\b.*(?:\n(?!\[).*)*|^\s*(?:tool\.)?pytest\.\w.*/gm;

/** In files that also have dependencies or build settings, the parts that are about tests. */
const PARTS: [name: RegExp, part: RegExp][] = [
  [/^(?:pyproject\.toml|setup\.cfg)$/, PYTHON_SECTIONS],
  [/^Cargo\.toml$/, /^\s*(?:test|doctest|autotests|harness)\s*=.*/gm],
  [/^vite\.config\.\w+$/, /^([ \t]*)test\s*:.*(?:\n\1[ \t].*)*|\btest\s*:\s*\{.*/gm],
  [
    /^pom\.xml$/,
    /<(?:skipTests|skipITs|maven\.test\.[\w.]+|testFailureIgnore|testSourceDirectory)>.*|maven-(?:surefire|failsafe)-plugin[\s\S]*?(?:<\/plugin>|$)/g,
  ],
  [/^build\.gradle(?:\.kts)?$/, /^(?:test|tasks\.(?:test|named\W+test|withType\W+Test))\b.*(?:\n[ \t].*)*/gm],
];

export function isRunnerSetup(path: string): boolean {
  return SETUP_PATHS.test(path) || SETUP_FILES.some((pattern) => pattern.test(posix.basename(path)));
}

/** Whether a `conftest.py` has gained only imports, and fixtures that a test must ask for. */
export function onlyAddsFixtures(before: string, after: string): boolean {
  const old = new Set(before.split('\n'));
  const added = after.split('\n').filter((line) => !old.has(line));
  const isPlain = (line: string): boolean =>
    /^(?:$|[\s#)]|(?:import|from|(?:async )?def) |@(?:pytest\.)?fixture\b)/.test(line) &&
    !/\bpytest_\w+\(|autouse|import \*/.test(line);
  return /@(?:pytest\.)?fixture\b/.test(after) && added.every(isPlain);
}

/** Whether only a part of this file bears on the check. */
export function hasRunnerPart(path: string): boolean {
  const name = posix.basename(path);
  return name === 'package.json' || PARTS.some(([pattern]) => pattern.test(name));
}

/** That part, as a text to compare. `scripts` are those that the check runs. */
export function runnerPartOf(path: string, text: string, scripts: Set<string>): string {
  const part = PARTS.find(([pattern]) => pattern.test(posix.basename(path)))?.[1];
  if (part) return Array.from(text.matchAll(part), ([found]) => found.trim()).join('\n');
  const json = parsePackage(text);
  return JSON.stringify([PACKAGE_KEYS.map((key) => json[key]), [...scripts].map((name) => json.scripts?.[name])]);
}

export function parsePackage(text: string): z.infer<typeof packageSchema> {
  try {
    return packageSchema.parse(JSON.parse(text.replace(/^(?:\uFEFF|\xEF\xBB\xBF)/, '')));
  } catch {
    return {};
  }
}
