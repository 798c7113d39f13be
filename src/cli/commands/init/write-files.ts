import { constants, copyFileSync, existsSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { isMap, isScalar, isSeq, parseDocument, stringify } from 'yaml';
import { messageOf, SetupError } from '../../../base/errors.ts';
import { packageFile } from '../../../base/package-files.ts';
import { writeFileAtomic } from '../../../base/write-file.ts';
import type { Config } from '../../../config/config.ts';
import { readConfigText } from '../../../config/read-text.ts';
import { TOKEN_VARIABLES } from '../../../forge/forge.ts';
import type { Access } from '../../../router/model/agent.ts';
import type { Workspace } from '../../../router/model/workspace.ts';
import type { RemoteAnswers } from './forge.ts';

interface InitAnswers {
  allow: string[];
  agents: string[];
  access: Access;
  workspace?: Workspace;
  remote?: RemoteAnswers;
}

const SCHEMA = pathToFileURL(packageFile('config/roomful.schema.json'));

export function configText({ allow, agents, access, workspace, remote }: InitAnswers): string {
  const agentLines = (names: string[]): string[] => [
    'agents:',
    ...names.flatMap((name) => [`  ${name}:`, `    access: ${access}`, '    # prompt: What this agent is for.']),
  ];
  const workspaceLines = ({ name, path, worktree, trust }: Workspace): string[] => [
    'workspaces:',
    `  ${scalar(name)}:`,
    `    path: ${scalar(path)}`,
    `    ${worktree === undefined ? '# ' : ''}worktree: ${worktree ?? true} # in a repository, each room works on a branch of its own; false works in place`,
    ...(worktree ? ['    # setup: npm ci # prepares each new worktree'] : []),
    '    # check: npm test # runs whenever the agents finish with changes',
    `    ${trust ? '' : '# '}trust: true # loads the repository's committed skills, commands, subagents, hooks and MCP servers`,
    ...(remote ? remoteLines(remote) : []).map((line) => `    ${line}`),
  ];
  return [
    `# yaml-language-server: $schema=${SCHEMA.href}`,
    '# A running Roomful follows this file as soon as you save it. Tokens go in the .env beside it.',
    'version: 1',
    '',
    '# Who may use the bot, and so run commands on this machine: ids of people, Slack user groups or Discord roles.',
    `allow: [${allow.map(scalar).join(', ')}]`,
    '',
    '# Who takes a seat. Without this key: up to three CLIs that are installed and logged in.',
    '# access is read-only, ask (a person approves each change and command), edit,',
    '# auto (anything inside the sandbox, unasked) or full (no sandbox).',
    ...(agents.length > 0 ? agentLines(agents) : commentOut(agentLines(['claude']))),
    '',
    '# The only folders that chat can pick. With none, each room gets an empty folder.',
    ...(workspace ? workspaceLines(workspace) : commentOut(workspaceLines({ name: 'shop', path: '~/code/shop' }))),
    '',
    '# What agents may reach beside their folder and their model. For another host, the room is asked.',
    '# sandbox: { hosts: [api.example.com], ports: [5432] }',
    '',
    '# Settings for every room.',
    'room:',
    '  mode: round-robin # or directed, reactive, free-form, panel',
    '  max_turns: 12 # then the room waits for a person',
    '  # budget: { usd: 20 }',
    '',
  ].join('\n');
}

function remoteLines({ remote, base, forge }: RemoteAnswers): string[] {
  const lines = [
    ...(remote === 'origin' ? [] : [`remote: ${scalar(remote)}`]),
    ...(base ? [`base: ${scalar(base)} # each room fetches this branch, and starts from it`] : []),
  ];
  if (!forge) return lines;
  const { type, url, repository, login } = forge;
  const keys = [
    `forge: # for pull requests, with ${TOKEN_VARIABLES[type]} in the .env`,
    `  type: ${type}`,
    `  url: ${scalar(url)}`,
    `  repository: ${scalar(repository)}`,
    `  people: [${login ? scalar(login) : ''}] # the logins whose comments may wake an agent`,
    '  # follow_up: push # sends checked fixes to the open pull request unasked',
  ];
  return [...lines, ...(login ? keys : commentOut(keys))];
}

function scalar(text: string): string {
  return stringify(text, { lineWidth: 0, blockQuote: false }).trimEnd();
}

function commentOut(lines: string[]): string[] {
  return lines.map((line) => `# ${line}`);
}

/** The same text with more ids under `allow`, or undefined if it is laid out in a way that this would damage. */
export function withAllowed(text: string, ids: string[], parse: (text: string) => Config): string | undefined {
  const { contents } = parseDocument(text, { uniqueKeys: false });
  const list = isMap(contents) ? contents.get('allow', true) : undefined;
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const items = ids.map((id) => stringify(id).trimEnd());
  const insert = (at: number, added: string): string => text.slice(0, at) + added + text.slice(at);
  let next = `${text.trimEnd()}${newline}${newline}allow: [${items.join(', ')}]${newline}`;
  if (isSeq(list) && list.range) {
    const [start] = list.range;
    const indent = text.slice(text.lastIndexOf('\n', start) + 1, start);
    next = list.flow
      ? insert(start + 1, items.join(', ') + (list.items.length > 0 ? ', ' : ''))
      : insert(start, items.map((id) => `- ${id}${newline}${indent}`).join(''));
  } else if (isScalar(list) && list.range) {
    const [start, end] = list.range;
    const all = [...items, ...(list.source ? [list.source] : [])];
    next = `${text.slice(0, start).trimEnd()} [${all.join(', ')}]${text.slice(end).replace(/^#/, ' #')}`;
  }
  try {
    const [before, after] = [parse(text), parse(next)];
    const wanted = { ...before, allow: [ids, before.allow].flat(), approvers: after.approvers };
    return isDeepStrictEqual(after, wanted) ? next : undefined;
  } catch {
    return undefined;
  }
}

/** Sets these variables in the `.env`, keeps its other lines, and makes it private. */
export function saveVariables(file: string, variables: Record<string, string>): void {
  const names = Object.keys(variables);
  const setting = new RegExp(`^[ \\t]*(?:export[ \\t]+)?(?:${names.join('|')})[ \\t]*[=:].*(?:\\r?\\n)?`, 'gm');
  const kept = (readConfigText(file) ?? '').replace(setting, '').trimEnd();
  const lines = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  saveFile(file, `${[kept, ...lines].filter(Boolean).join('\n')}\n`, 0o600);
}

/** Replaces the file atomically, through any link to it. Without `mode`, a file that exists keeps its own. */
export function saveFile(file: string, text: string, mode?: number): void {
  try {
    const exists = existsSync(file);
    const target = exists ? realpathSync(file) : file;
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    writeFileAtomic(target, text, { mode: mode ?? (exists ? statSync(target).mode : 0o600), flush: true });
  } catch (error) {
    throw new SetupError(`Cannot write ${file}: ${messageOf(error)}. Check that its folder is writable.`);
  }
}

/** Copies the file to an unused name, and returns that name. */
export function backUpFile(file: string): string {
  let copy = `${file}.bak`;
  for (let n = 2; existsSync(copy); n++) copy = `${file}.bak${n}`;
  try {
    copyFileSync(file, copy, constants.COPYFILE_EXCL);
  } catch (error) {
    throw new SetupError(`Cannot keep a copy of ${file}, so it was not replaced: ${messageOf(error)}.`);
  }
  return copy;
}
