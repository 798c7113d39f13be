import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { tempFolder } from './support/folders.ts';
import {
  brokenYamlExamples,
  conflictMarkers,
  deadLinks,
  deadPagesInSource,
  deadSourcePaths,
  pagesWithoutExample,
  readManual,
  unlinkedPages,
  writeWithFolder,
} from './support/manual.ts';

describe('the manual', () => {
  const manual = readManual(join(import.meta.dirname, '..'));

  test.each([
    ['no tracked file holds a merge conflict marker', conflictMarkers],
    ['every relative link and anchor resolves', deadLinks],
    ['every page that src/ or config/ names exists', deadPagesInSource],
    ['every source path that a page names exists', deadSourcePaths],
    ['every page is linked from the README', unlinkedPages],
    ['every page opens with a fenced example', pagesWithoutExample],
    ['every YAML example loads', brokenYamlExamples],
  ])('%s', (_, check) => {
    expect(check(manual)).toEqual([]);
  });
});

describe('on a bad sample, the checks find', () => {
  const fence = (language: string, text: string) => `\`\`\`${language}\n${text}\n\`\`\`\n`;

  function sample(files: Record<string, string>) {
    const root = tempFolder();
    const all = { 'README.md': fence('sh', 'npm start'), 'CHANGELOG.md': '## Unreleased', ...files };
    for (const [file, text] of Object.entries(all)) writeWithFolder(join(root, file), text);
    return readManual(root);
  }

  test('each kind of conflict marker, in tracked text files only', () => {
    const conflict = '<<<<<<< HEAD\na\n||||||| base\n=======\r\nb\n>>>>>>> other\n========\n <<<<<<< quoted\n';
    const manual = sample({ 'src/a.ts': conflict, 'image.png': `\0\n${conflict}`, 'a.ts.orig': conflict });
    execFileSync('git', ['init', '-q'], { cwd: manual.root });
    execFileSync('git', ['add', 'src', 'image.png'], { cwd: manual.root });
    expect(conflictMarkers(manual)).toEqual([1, 3, 4, 6].map((line) => `src/a.ts:${line}: a merge conflict marker`));
  });

  test('a conflict marker in a copy that is no repository', () => {
    const manual = sample({ '.gitignore': 'dist', 'dist/a.js': '=======', 'docs/a.md': 'a\n\n=======' });
    expect(conflictMarkers(manual)).toEqual(['docs/a.md:3: a merge conflict marker']);
  });

  test('a dead link, anchor, image and link definition', () => {
    const manual = sample({
      'CHANGELOG.md': '[a](docs/a.md#run-init-now) [b](docs/a.md#twice-1) [c](https://example.com/x.md) [d](docs/b.md)',
      'docs/a.md': [
        '## Run `init`, now!\n## Twice\n## Twice',
        '| [a](#twice) | [b](#twice-2) | `[c](code.md)` |',
        '[a](../README.md#absent) ![b](images/absent.png)\n',
        '[c]: ../config/absent.yaml',
      ].join('\n'),
    });
    expect(deadLinks(manual)).toEqual([
      'CHANGELOG.md:1: docs/b.md leads nowhere',
      'docs/a.md:4: #twice-2 leads nowhere',
      'docs/a.md:5: ../README.md#absent leads nowhere',
      'docs/a.md:5: images/absent.png leads nowhere',
      'docs/a.md:7: ../config/absent.yaml leads nowhere',
    ]);
  });

  test('a missing page or section that the source names', () => {
    const manual = sample({
      'docs/a.md': '## Here',
      'src/cli/main.ts': '// See docs/a.md#here.\n// See docs/a.md#gone.',
      'config/bot.service': '# See docs/b.md.',
    });
    expect(deadPagesInSource(manual)).toEqual([
      'src/cli/main.ts:2: docs/a.md#gone leads nowhere',
      'config/bot.service:1: docs/b.md leads nowhere',
    ]);
  });

  test('a missing source path, whole or shortened', () => {
    const manual = sample({
      'src/rooms/room.ts': '',
      'docs/a.md': [
        '`src/rooms/` `src/rooms/room.ts:12` `rooms/room.ts` `room.ts` `src/rooms/r*.ts`',
        '`src/hub/` `npx vitest run test/hub.test.ts` `loop/room.ts` `oom.ts`',
      ].join('\n'),
    });
    expect(deadSourcePaths(manual)).toEqual(
      ['src/hub/', 'test/hub.test.ts', 'loop/room.ts', 'oom.ts'].map((path) => `docs/a.md:2: ${path} does not exist`),
    );
  });

  test('a page that only another page links to', () => {
    const manual = sample({
      'README.md': '[a](docs/a.md#top) [b](CHANGELOG.md)',
      'docs/a.md': '[b](b.md)',
      'docs/b.md': '',
    });
    expect(unlinkedPages(manual)).toEqual(['docs/b.md:1: the README has no link to it']);
  });

  test('a page whose example is late, indented or missing', () => {
    const manual = sample({
      'docs/good.md': `# Title\n\nOne sentence.\n\n${fence('sh', 'ls')}\n## Section`,
      'docs/indented.md': '# Title\n\n    ls\n\n## Section',
      'docs/late.md': `# Title\n\n## Section\n\n${fence('sh', 'ls')}`,
      'docs/none.md': '# Title',
    });
    expect(pagesWithoutExample(manual)).toEqual(
      ['indented', 'late', 'none'].map((name) => `docs/${name}.md:1: no fenced example comes before the first section`),
    );
  });

  test.each([
    ['a config with a wrong key', 'alow: [U012ABCDEF]', 'alow is not a known key'],
    ['a config that breaks a rule between keys', 'agents: { claude: { fallback: codex } }', 'not under agents'],
    ['a flow with a wrong loop', 'steps: [{ name: plan }]\nloops: [{ steps: [plot] }]', '"plot", which is not a step'],
    ['a team that cannot be imported', '# agentpipe.yaml\nagents: [{ id: a, type: unknown }]', 'has no agent'],
    ["another program's file that is not YAML", '# prometheus.yml\na: 1\na: 2', 'keys must be unique'],
    ['a config that only looks like another file', '# team.yaml\nalow: []', 'alow is not a known key'],
    ['a path that the test must not create', 'plugins: [../../../a.mjs]', "leads out of the test's folder"],
  ])('%s', (_, example, reason) => {
    const inList = `1. Write:\n\n${fence('yaml', example).replace(/^/gm, '   ')}`;
    expect(brokenYamlExamples(sample({ 'docs/a.md': inList }))).toEqual([
      expect.stringMatching(new RegExp(`^docs/a.md:3: .*${reason}`)),
    ]);
  });

  test('nothing wrong with examples that name files and folders', () => {
    const examples = [
      'workspaces: { a: { path: ~/code/a }, b: { path: /srv/b } }\nroom: { prompt_file: team.md }\nplugins: [./a.mjs]',
      'steps: [{ name: plan, prompt_file: prompts/plan.md }]',
    ];
    expect(brokenYamlExamples(sample({ 'docs/a.md': examples.map((text) => fence('yml', text)).join('') }))).toEqual(
      [],
    );
  });
});
