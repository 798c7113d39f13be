import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { cliFiles } from '../../../src/hosts/instructions/cli-files.ts';
import { repositoryInstructions } from '../../../src/hosts/instructions/repository-instructions.ts';
import { tempFolder } from '../../support/folders.ts';

type Files = Record<string, string | Buffer | { link: string }>;

const BELOW_FULL = { claude: ['--setting-sources', 'user'], qwen: ['--safe-mode'] };

function write(folder: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    if (typeof content === 'object' && 'link' in content) symlinkSync(content.link, path);
    else writeFileSync(path, content);
  }
}

interface Options {
  folder?: string;
  args?: string[];
  env?: Record<string, string>;
  /** The files in the seat's folder for the CLI. */
  seat?: (top: string) => Files;
  hidesFiles?: boolean;
  prepare?: (top: string) => void;
}

/** What an agent of this type is sent from a repository, in whose parent folder `../` names may lie. */
async function sent(type: string, files: Files, options: Options = {}) {
  const { folder = '.', args = BELOW_FULL[type] ?? [], env = {}, seat = () => ({}), hidesFiles, prepare } = options;
  const root = tempFolder();
  const [top, home] = [join(root, 'shop'), join(root, 'seat')];
  const cwd = join(top, folder);
  mkdirSync(cwd, { recursive: true });
  write(top, files);
  write(home, seat(top));
  prepare?.(top);
  const own = { home: join(root, 'roomful'), ownFiles: [join(top, 'own.md')] };
  const folders = { top, cwd, hidden: [join(top, 'other')], own };
  const cli = cliFiles(type, { args, env, home, sandboxed: true }, folders);
  const { text = '', pointer } = (await repositoryInstructions(folders, cli, hidesFiles)) ?? {};
  const frames = [...text.matchAll(/<(\S+) file="(.*)">\n([^]*?)\n<\/\1>/g)];
  return { text, pointer, files: Object.fromEntries(frames.map(([, , name, body]) => [name, body])) };
}

const BOTH = { 'AGENTS.md': 'agents', 'CLAUDE.md': 'claude' };

describe('which files are passed on', () => {
  test.for<[string, string, Files, string[]]>([
    ['claude', 'only AGENTS.md', { 'AGENTS.md': 'a' }, ['AGENTS.md']],
    ['codex', 'only CLAUDE.md', { 'CLAUDE.md': 'c' }, ['CLAUDE.md']],
    ['codex', 'only GEMINI.md', { 'GEMINI.md': 'g' }, ['GEMINI.md']],
    ['codex', "both of Claude's", { 'CLAUDE.md': 'c', '.claude/CLAUDE.md': 'd' }, ['CLAUDE.md', '.claude/CLAUDE.md']],
    ['claude', 'its own file', BOTH, []],
    ['claude', 'its own file in .claude', { 'AGENTS.md': 'a', '.claude/CLAUDE.md': 'd' }, []],
    ['codex', 'its own file', BOTH, []],
    ['gemini', 'its own file, which it does not load', { ...BOTH, 'GEMINI.md': 'g' }, ['GEMINI.md']],
    ['gemini', 'no file of its own', BOTH, ['AGENTS.md']],
    ['qwen', 'its own file, in safe mode', { 'QWEN.md': 'q', 'CLAUDE.md': 'c' }, ['QWEN.md']],
    ['pi', "another vendor's file that it loads", { 'CLAUDE.md': 'c' }, []],
    ['api', 'an override', { ...BOTH, 'AGENTS.override.md': 'o' }, ['AGENTS.override.md']],
    ['claude', 'a link to AGENTS.md', { 'AGENTS.md': 'a', 'CLAUDE.md': { link: 'AGENTS.md' } }, []],
    ['api', 'a link to CLAUDE.md', { 'CLAUDE.md': 'c', 'AGENTS.md': { link: 'CLAUDE.md' } }, ['AGENTS.md']],
    ['claude', 'an import of AGENTS.md', { 'AGENTS.md': 'a', 'CLAUDE.md': '@AGENTS.md' }, []],
    ['codex', 'an import that it does not follow', { 'AGENTS.md': '@CLAUDE.md', 'CLAUDE.md': 'c' }, ['CLAUDE.md']],
    ['claude', 'an empty file of its own', { 'AGENTS.md': 'a', 'CLAUDE.md': '\ufeff \n' }, ['AGENTS.md']],
    ['codex', 'a file of its own in UTF-16', { 'AGENTS.md': Buffer.from('\ufeffa', 'utf16le') }, ['AGENTS.md']],
    ['api', 'files that import each other', { 'CLAUDE.md': '@a.md', 'a.md': '@CLAUDE.md' }, ['CLAUDE.md', 'a.md']],
    ['api', 'a copy', { 'CLAUDE.md': 'c', '.claude/CLAUDE.md': 'c\r\n' }, ['CLAUDE.md']],
  ])('%s with %s', async ([type, , files, expected]) => {
    expect(Object.keys((await sent(type, files)).files)).toEqual(expected);
  });

  test('nothing is said where there are no instructions', async () => {
    expect((await sent('api', { 'README.md': 'r', 'AGENTS.md': '' })).text).toBe('');
  });

  test('a workspace in a subfolder gets the folders above it first, and none beside or above the repository', async () => {
    const files = { '../AGENTS.md': 'out', 'CLAUDE.md': 'top', 'a/b/CLAUDE.md': 'own', 'a/c/CLAUDE.md': 'beside' };
    const folder = 'a/b';
    const all = await sent('codex', files, { folder });
    expect(Object.entries(all.files)).toEqual([
      ['../../CLAUDE.md', 'top'],
      ['CLAUDE.md', 'own'],
    ]);
    expect((await sent('claude', files, { folder })).files).toEqual({ '../../CLAUDE.md': 'top' });
    expect((await sent('claude', files, { folder, args: [] })).text).toBe('');
  });

  test('Claude gets an import from above the workspace, which it does not follow itself', async () => {
    const { files } = await sent('claude', { 'style.md': 's', 'a/CLAUDE.md': '@../style.md' }, { folder: 'a' });
    expect(files).toEqual({ '../style.md': 's' });
  });

  test("a user's settings that make the CLI load the file count", async () => {
    const codex = () => ({ '.codex/config.toml': 'project_doc_fallback_filenames = ["CLAUDE.md"]' });
    expect((await sent('codex', { 'CLAUDE.md': 'c' }, { seat: codex })).text).toBe('');

    const seat = (top: string) => ({
      '.gemini/trustedFolders.json': JSON.stringify({ [top]: 'TRUST_FOLDER' }),
      '.gemini/settings.json': JSON.stringify({ context: { fileName: 'AGENTS.md' } }),
    });
    expect((await sent('gemini', BOTH, { seat })).text).toBe('');
    const env = { GEMINI_CLI_TRUST_WORKSPACE: 'false' };
    expect((await sent('gemini', BOTH, { seat, env })).files).toEqual({ 'AGENTS.md': 'agents' });
  });

  test('an import counts outside code, and a handle or an address is none', async () => {
    const text = 'See @docs/a\\ b.md#top, and @README.\n`@c.md` dana@c.md @dana @scope/pkg\n```\n@c.md\n```';
    const result = await sent('api', { 'AGENTS.md': text, 'docs/a b.md': 'a', README: 'r', 'c.md': 'c' });
    expect(result.files).toEqual({
      'AGENTS.md': text.replace(/@(?=docs|README)/g, ''),
      'docs/a b.md': 'a',
      README: 'r',
    });
    expect(result.text).not.toContain('Not passed on');
  });
});

describe('reading', () => {
  const TEXT = 'Naïve 🦭\nrules';
  test.for([
    ['a byte order mark', Buffer.from(`\ufeff${TEXT}`)],
    ['CRLF', Buffer.from(`${TEXT}\n`.replaceAll('\n', '\r\n'))],
    ['UTF-16LE', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
    ['UTF-16BE', Buffer.from(`\ufeff${TEXT}`, 'utf16le').swap16()],
  ] as const)('%s', async ([, bytes]) => {
    expect((await sent('api', { 'CLAUDE.md': bytes })).files).toEqual({ 'CLAUDE.md': TEXT });
  });

  test.for<[string, Files, string]>([
    ['a link out', { 'AGENTS.md': { link: '../x.md' }, '../x.md': 'SECRET' }, '"AGENTS.md" is outside the workspace'],
    ['an import from outside', { 'AGENTS.md': '@../x.md', '../x.md': 'SECRET' }, '"../x.md" is outside the workspace'],
    ['an import from the home', { 'AGENTS.md': '@~/x.md', '~/x.md': 'SECRET' }, '"~/x.md" is outside the workspace'],
    [
      'a linked folder',
      { 'AGENTS.md': '@up/x.md', up: { link: '..' }, '../x.md': 'SECRET' },
      'is outside the workspace',
    ],
    ['another workspace', { 'AGENTS.md': '@other/x.md', 'other/x.md': 'SECRET' }, 'is outside the workspace'],
    ['an import of .env', { 'AGENTS.md': '@.env', '.env': 'SECRET' }, '".env" may hold secrets'],
    ['a link to .env', { 'AGENTS.md': { link: '.env' }, '.env': 'SECRET' }, '"AGENTS.md" may hold secrets'],
    ['other kinds of file', { 'AGENTS.md': '@db.json', 'db.json': 'SECRET' }, '"db.json" is not Markdown'],
    ["git's files", { 'AGENTS.md': '@.git/x.md', '.git/x.md': 'SECRET' }, "is one of git's own files"],
    ["Roomful's files", { 'AGENTS.md': '@own.md', 'own.md': 'SECRET' }, "is one of Roomful's own files"],
    ['a binary file', { 'AGENTS.md': 'SECRET\0' }, '"AGENTS.md" is not text'],
  ])('%s is named and not read', async ([, files, reason]) => {
    const { text } = await sent('api', files);
    expect(text).toContain(reason);
    expect(text).not.toMatch(/SECRET|@/);
  });

  test('a named pipe holds nothing up, and the next file stands in', async () => {
    const prepare = (top: string) => execFileSync('mkfifo', [join(top, 'AGENTS.md')]);
    const { text, files } = await sent('api', { 'CLAUDE.md': 'c' }, { prepare });
    expect(files).toEqual({ 'CLAUDE.md': 'c' });
    expect(text).toContain('"AGENTS.md" is not a file');
  });

  test("a CLI with deny rules gets only the vendors' own files, and opens the rest itself", async () => {
    const repository = { 'GEMINI.md': '@AGENTS.md @private.md', 'AGENTS.md': 'a', 'private.md': 'SECRET' };
    const { text, files } = await sent('gemini', repository, { hidesFiles: true });
    expect(Object.keys(files)).toEqual(['GEMINI.md', 'AGENTS.md']);
    expect(text).toContain('"private.md" may fall under your deny rules');
  });

  test('the limit is for all files together, and the agent is told where the rest is', async () => {
    const repository = { 'AGENTS.md': '@a.md @b.md', 'a.md': 'é'.repeat(3_000_000), 'b.md': 'b' };
    const { text, files } = await sent('api', repository);
    expect(Object.values(files).join('')).toHaveLength(32_000);
    expect(text).toContain('passes on 32,000 characters at most. The rest is in "a.md", "b.md".');
  });
});
