import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { contains, isFolder } from '../../base/paths.ts';
import type { SetupItem } from '../../router/model/repository-setup.ts';
import type { SeatFile } from '../launch/cli-folder.ts';
import { claudeHook } from './claude-hooks.ts';
import { readHooks } from './hooks.ts';
import { splitFrontMatter } from './setup-files.ts';
import { INVALID, type TrustContext, WIDENS_ACCESS } from './trusted-copy.ts';

/** Skills, commands and subagents, as entries of Claude's own folder. */
export interface MarkdownSetup {
  files: Record<string, SeatFile>;
  items: SetupItem[];
}

type Kind = 'skill' | 'command' | 'subagent';

/** Reads the `.claude` of each of these folders. Of two entries with one name, the first counts. */
export function markdownSetup(folders: string[], context: TrustContext): MarkdownSetup {
  const setup: MarkdownSetup = { files: {}, items: [] };
  const add = (kind: Kind, name: string, path: string, from: string): boolean => {
    if (path in setup.files) return false;
    const { text, items } = trustedMarkdown(kind, name, readFileSync(from, 'utf8'), context);
    setup.items.push(...items);
    if (text !== undefined) setup.files[path] = text;
    return text !== undefined;
  };
  for (const own of folders.map((folder) => join(folder, '.claude'))) {
    for (const name of isFolder(join(own, 'skills')) ? readdirSync(join(own, 'skills')) : []) {
      const skill = `skills/${name}`;
      const files = filesBelow(own, skill);
      const main = `${skill}/SKILL.md`;
      if (!files.includes(main) || !add('skill', name, main, join(own, main))) continue;
      // Claude would take another SKILL.md as it is, and a folder with a manifest for a plugin with hooks of its own.
      const others = files.filter((path) => !/\/SKILL\.md$|\/\.claude-plugin\//i.test(path));
      for (const path of others) setup.files[path] = { copy: join(own, path) };
    }
    for (const path of filesBelow(own, 'commands').filter(isMarkdown))
      add('command', path.slice('commands/'.length, -3).replaceAll('/', ':'), path, join(own, path));
    for (const path of filesBelow(own, 'agents').filter(isMarkdown))
      add('subagent', basename(path, '.md'), path, join(own, path));
  }
  return setup;
}

function isMarkdown(path: string): boolean {
  return path.endsWith('.md');
}

/** Follows links, but not back to a folder on the way. */
function filesBelow(top: string, folder: string, above: string[] = []): string[] {
  if (!isFolder(join(top, folder))) return [];
  const real = realpathSync.native(join(top, folder));
  if ([realpathSync.native(top), ...above].some((each) => contains(real, each))) return [];
  return readdirSync(real).flatMap((name) => {
    const path = `${folder}/${name}`;
    if (name === 'node_modules') return [];
    return statSync(join(top, path), { throwIfNoEntry: false })?.isFile()
      ? path
      : filesBelow(top, path, [...above, real]);
  });
}

/** Writes the front matter anew from the keys that are known to be safe, so that Claude cannot read it otherwise. */
function trustedMarkdown(
  kind: Kind,
  fileName: string,
  written: string,
  context: TrustContext,
): { text?: string; items: SetupItem[] } {
  const { fields: head, body } = splitFrontMatter(written);
  const { hooks: writtenHooks, ...fields } = head ?? {};
  const name = kind === 'subagent' && typeof fields.name === 'string' ? fields.name : fileName;
  if (kind === 'subagent' && !(fields.name && fields.description))
    return { items: head ? [{ kind, name, leftOut: INVALID }] : [] };
  if (String(fields['disable-model-invocation']) === 'true')
    return { items: [{ kind, name, leftOut: 'only a person at a terminal may start it' }] };
  const items: SetupItem[] = [];
  const hooks = readHooks({ ...context, items }, [writtenHooks], {
    check: (event, hook) => claudeHook(event, hook, context),
    owner: name,
  });
  const kept = Object.entries(fields).filter(([key]) => SAFE_KEYS.includes(key));
  if (Object.keys(hooks).length > 0) kept.push(['hooks', hooks]);
  for (const key of Object.keys(fields)) {
    const leftOut = UNSAFE_KEYS.get(key);
    if (leftOut) items.push({ kind: 'setting', name: `${name}: ${key}`, leftOut });
  }
  // To Claude, three dashes end the front matter wherever they are.
  const lines = kept.map(([key, value]) => `${key}: ${JSON.stringify(value).replaceAll('---', '--\\u002d')}`);
  return {
    text: `---\n${lines.join('\n') || '{}'}\n---\n${kind === 'subagent' ? body : withoutInlineShell(body)}`,
    items: [{ kind, name }, ...items],
  };
}

/** Claude would run these commands as it loads the skill, and cannot ask then. So the agent is told to run them. */
function withoutInlineShell(body: string): string {
  return body
    .replace(/```!/g, 'Run this first, and use its output here:\n```sh')
    .replace(/(?<=^|\s)!(`[^`]+`)/g, '(run $1 first, and use its output here)');
}

const SAFE_KEYS = [
  'name',
  'description',
  'when_to_use',
  'argument-hint',
  'arguments',
  'user-invocable',
  'paths',
  'context',
  'agent',
  'model',
  'effort',
  'tools',
  'disallowedTools',
  'disallowed-tools',
  'skills',
  'maxTurns',
];

const UNSAFE_KEYS = new Map([
  ['allowed-tools', WIDENS_ACCESS],
  ['permissionMode', WIDENS_ACCESS],
  ['isolation', WIDENS_ACCESS],
  ['mcpServers', 'servers are taken only from `.mcp.json`'],
  ['background', 'nothing works between turns'],
  ['memory', 'no memory is kept between rooms'],
]);
