import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { SeatIsolation } from '../../agents/launch/prepare-cli.ts';
import { readsRoomFolder, SETUP_PATHS_BY_TYPE, type TrustedCopy } from '../../agents/trust/trusted-copy.ts';
import { readRegularFile } from '../../base/read-file.ts';
import type { Access } from '../../router/model/agent.ts';
import { NAMES_SHOWN, type SetupItem, type SetupReport } from '../../router/model/repository-setup.ts';
import { CANNOT_LOAD, notTrusted, setupName } from '../../router/text/format-setup.ts';

interface SetupFacts extends Partial<Pick<SeatIsolation, 'projects' | 'trusted' | 'changedSetup'>> {
  agent: { type: string };
  access: Access;
  /** Absent for a room that is in no configured workspace. */
  workspace?: { name: string; trust?: boolean };
  /** The room's code comes from a fork or a stranger. */
  untrusted?: boolean;
  /** What the CLI's settings made of the trusted copy. */
  items?: SetupItem[];
}

interface SetupListener {
  report(report: SetupReport): void;
  tell(notices: string[]): void;
}

/** Keeps the turns of one process told of what it has loaded, and of its servers that did not start. */
export class SeatSetup {
  #facts: SetupFacts | undefined;
  #listener: SetupListener | undefined;
  #reported: SetupReport | undefined;
  readonly #failedHooks = new Set<string>();
  readonly #untold: string[] = [];
  readonly #failed = new Set<string>();
  readonly #told = new Set<string>();

  launched(facts: SetupFacts): void {
    this.#facts = facts;
    if (facts.changedSetup?.length && !facts.untrusted) this.#untold.push(changedNotice(facts));
  }

  beginTurn(listener: SetupListener): void {
    this.#listener = listener;
    this.#reported = undefined;
    this.#update();
  }

  /** The turn may have written files that are left out. */
  endTurn(): void {
    this.#update();
    this.#listener = undefined;
  }

  /** A CLI may say this many times, and also between turns. */
  serverFailed(name: string): void {
    if (this.#failed.has(name)) return;
    this.#failed.add(name);
    this.#update();
  }

  /** Told once for each event, as a broken hook fails at every call. The user's own hooks are not Roomful's to tell of. */
  hookFailed(event: string): void {
    const isOfEvent = ({ kind, name, leftOut }: SetupItem): boolean =>
      kind === 'hook' && !leftOut && name.replace(/\(.*/s, '').split(': ').at(-1) === event;
    if (this.#failedHooks.has(event) || !this.#facts?.items?.some(isOfEvent)) return;
    this.#failedHooks.add(event);
    this.#untold.push(hookNotice(event));
    this.#update();
  }

  #update(): void {
    if (!this.#facts || !this.#listener) return;
    const hasFailed = ({ kind, name, leftOut }: SetupItem): boolean =>
      kind === 'MCP server' && !leftOut && this.#failed.has(name);
    const untold = this.#facts.items?.filter((item) => hasFailed(item) && !this.#told.has(item.name)) ?? [];
    for (const { name } of untold) this.#told.add(name);
    this.#listener.tell([...this.#untold.splice(0), ...untold.map(({ name }) => serverNotice(name))]);
    const items = this.#facts.items?.map((item) => (hasFailed(item) ? { ...item, leftOut: 'it did not start' } : item));
    const report = setupReport({ ...this.#facts, items });
    if (report && !isDeepStrictEqual(report, this.#reported)) this.#listener.report(report);
    this.#reported = report;
  }
}

function serverNotice(name: string): string {
  return `The repository's MCP server ${setupName(name)} did not start, so its tools are missing. Check its command, and any token that it needs in the agent's \`env\`. A host that it needs goes under \`sandbox.hosts\`, and a local port under \`sandbox.ports\`.`;
}

function hookNotice(event: string): string {
  return `A ${setupName(event)} hook of the repository ended with an error. If it should not have, check that its programs are installed, and that its script finds the room's files by its current folder, not by its own path.`;
}

function whyChanged({ changedSetup = [] }: SetupFacts): string {
  const names = changedSetup.filter((name) => name.length <= LONGEST_NAME).slice(0, NAMES_SHOWN);
  return `${names.map(setupName).join(', ') || 'it'} changed after an agent with less access began to work here`;
}

function changedNotice(facts: SetupFacts): string {
  const instead = facts.trusted ? "It has the commit's set-up instead." : "It has none of the repository's set-up.";
  return `Its set-up is not loaded from the room's folder, where hooks and servers would run with no sandbox: ${whyChanged(facts)}. ${instead} To load that folder again, undo the change or start a new room.`;
}

/** Says what a seat has of the repository's set-up. Undefined where there is none, and none is wanted. */
export function setupReport(facts: SetupFacts): SetupReport | undefined {
  const { agent, access, workspace, projects = [], trusted, items } = facts;
  const paths = SETUP_PATHS_BY_TYPE[agent.type] ?? [];
  const none = (why: string): SetupReport => ({ from: 'nowhere', why });
  if (facts.untrusted) return none("this pull request's code is not trusted");
  if (trusted && items) {
    const changed = changedFiles(projects, paths, trusted);
    const leftOut = 'it changed after an agent with less access began to work here, so that folder is not read';
    for (const name of facts.changedSetup ?? []) changed.push({ kind: 'file', name, leftOut });
    return { from: 'commit', commit: trusted.commit, groups: grouped([...items, ...changed]) };
  }
  if (access === 'full' && !readsRoomFolder(facts)) return none(whyChanged(facts));
  if (!workspace?.trust && !projects.some(({ folder }) => paths.some((path) => existsSync(join(folder, path)))))
    return undefined;
  if (paths.length === 0) return none(CANNOT_LOAD);
  if (readsRoomFolder(facts) && READS_FOLDER_AT_FULL.includes(agent.type)) return { from: 'folder' };
  if (!workspace) return none('only a workspace in the config can be trusted');
  if (!workspace.trust) return none(notTrusted(workspace.name));
  return none('it is taken from a commit, and this folder has none');
}

/** Keeps a few names of each group, since the report goes into the room's state. */
function grouped(items: SetupItem[]): Extract<SetupReport, { from: 'commit' }>['groups'] {
  const groups = new Map<string, SetupItem[]>();
  for (const item of items) {
    const key = JSON.stringify([item.kind, item.leftOut]);
    groups.set(key, [...(groups.get(key) ?? []), item]);
  }
  return [...groups.values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    // A long name is not cut, as the mask would not know half of a secret.
    const names = [first, ...others].map(({ name }) => name).filter((name) => name.length <= LONGEST_NAME);
    const { kind, leftOut } = first;
    return { kind, count: others.length + 1, names: names.slice(0, NAMES_SHOWN), ...(leftOut && { leftOut }) };
  });
}

/** The set-up files of the room and of the user's checkout that the trusted commit does not have as they are. */
function changedFiles(projects: SeatIsolation['projects'], paths: string[], trusted: TrustedCopy): SetupItem[] {
  const changed = new Map<string, string>();
  for (const { folder, inRoom } of projects) {
    for (const { path, isLink } of paths.flatMap((each) => filesAt(folder, each)).slice(0, MAX_COMPARED)) {
      const name = join(relative(trusted.roomTop, inRoom), path);
      if (isLink && !existsSync(join(trusted.top, name))) changed.set(name, 'it is a link to nothing in that commit');
      if (!isLink && textOf(folder, path) !== textOf(trusted.top, name))
        changed.set(name, 'it is new or has changed since that commit');
    }
  }
  return [...changed].map(([name, leftOut]) => ({ kind: 'file', name, leftOut }));
}

/** Agents write here, so no link is followed, and what vanishes or is closed is passed over. */
function filesAt(top: string, path: string): { path: string; isLink: boolean }[] {
  try {
    const stats = lstatSync(join(top, path));
    if (!stats.isDirectory()) return [{ path, isLink: stats.isSymbolicLink() }];
    if (path.split('/').length > MAX_DEPTH || /\/(?:worktrees|node_modules)$/.test(path)) return [];
    return readdirSync(join(top, path))
      .slice(0, MAX_COMPARED)
      .flatMap((name) => filesAt(top, `${path}/${name}`));
  } catch {
    return [];
  }
}

function textOf(top: string, path: string): string | undefined {
  try {
    // A checkout may have other line endings than its commit.
    return readRegularFile(join(top, path), { within: top })?.replaceAll('\r\n', '\n');
  } catch {
    return undefined;
  }
}

const READS_FOLDER_AT_FULL = ['claude', 'codex'];
const LONGEST_NAME = 60;
/** Deep enough for `.claude/skills/NAME/SKILL.md`. */
const MAX_DEPTH = 3;
const MAX_COMPARED = 300;
