import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { CLI_TYPES } from '../agents/catalog/catalog.ts';
import { isFolder } from '../base/paths.ts';
import { type Budget, NAME_PATTERN, RESERVED_NAMES } from '../router/model/settings.ts';
import { resolveAgent } from './agents.ts';
import { resolveCluster } from './cluster.ts';
import type { Config, RoomOptions } from './config.ts';
import { readPrompt } from './prompt.ts';
import { resolveSandbox } from './sandbox.ts';
import { type FileBudget, type FileConfig, type FileRoom, fileSchema } from './schema.ts';
import { didYouMean, withoutNullish } from './value-types.ts';
import { resolveWeb } from './web.ts';
import { checkWorkspaceAccess, isForWorker, resolveWorkspaceAccess } from './workspace-access.ts';
import { resolveForges, resolveWorkspace } from './workspaces.ts';
import { type KeyPath, YamlFile } from './yaml-file.ts';

const DEFAULT_LIMITS = { turns: 8, processes: 16 };

/**
 * Parses and checks a config. Relative paths start at `file`, and `~` is `userHome`. `home` is Roomful's own folder.
 * Throws a `SetupError` that gives the line of each mistake.
 */
export function parseConfig(
  text: string,
  file = resolve('roomful.yaml'),
  userHome = homedir(),
  { home, onRead }: { home?: string; onRead?: YamlFile['onRead'] } = {},
): Config {
  const yaml = new YamlFile(text, file, userHome, onRead);
  const written = yaml.read(fileSchema);
  const room = (path: KeyPath, layer?: FileRoom | null): RoomOptions => resolveRoom(yaml, written, path, layer ?? {});
  const plugins = resolvePlugins(yaml, written.plugins ?? []);
  const workspaces = entries(written.workspaces).map(([name, entry]) => [name, entry ?? {}] as const);
  const config: Config = {
    file,
    ...resolveAccess(yaml, written),
    people: entries(written.people).map(([name, id]) => ({ name, id })),
    agents: entries(written.agents).map(([name, agent]) =>
      resolveAgent(yaml, name, agent ?? {}, plugins !== undefined),
    ),
    workspaces: workspaces
      .filter(([, entry]) => !(written.cluster && isForWorker(entry)))
      .map(([name, entry]) => resolveWorkspace(yaml, name, entry, home)),
    workspaceAccess: new Map(workspaces.map(([name, entry]) => [name, resolveWorkspaceAccess(yaml, name, entry)])),
    room: room(['room'], written.room),
    teams: new Map(entries(written.teams).map(([name, team]) => [name, room(['teams', name], team)])),
    channels: new Map(
      entries(written.channels).map(([id, channel]) => {
        checkReference(yaml, ['channels', id, 'team'], 'team', channel?.team, names(written.teams));
        return [id, { ...room(['channels', id], channel), ...withoutNullish({ team: channel?.team }) }];
      }),
    ),
    limits: resolveLimits(yaml, written),
    ...withoutNullish({
      dailyBudget: resolveBudget(yaml, ['daily_budget'], written.daily_budget),
      personBudget: resolveBudget(yaml, ['person_budget'], written.person_budget),
      retentionMs: written.retention,
      cluster: resolveCluster(yaml, written.cluster),
      store: written.store,
      sandbox: written.sandbox && resolveSandbox(yaml, ['sandbox'], written.sandbox),
      forges: resolveForges(yaml, written),
      web: resolveWeb(written.web),
      plugins,
    }),
  };
  checkNames(yaml, config);
  checkFallbacks(yaml, config);
  checkWorkspaceAccess(yaml, config);
  if (config.sandbox === false && !config.agents.some(({ sandbox }) => sandbox)) {
    const why = 'has no effect while the top level has "sandbox: false". Remove one.';
    for (const { name, sandbox } of config.workspaces) if (sandbox) yaml.report(['workspaces', name, 'sandbox'], why);
  }
  yaml.throwIfInvalid();
  return config;
}

function resolveAccess(yaml: YamlFile, { allow, approvers }: FileConfig): Pick<Config, 'allow' | 'approvers'> {
  if (!allow?.includes('everyone')) return { allow: allow ?? [], approvers: approvers ?? allow ?? [] };
  if (allow.length > 1) yaml.report(['allow'], 'must be either "everyone" or a list of ids, not both.');
  if (!approvers) {
    yaml.report(['allow'], 'admits everyone, so say who may approve commands: add "approvers: [U012ABCDEF]".');
  }
  return { allow: 'everyone', approvers: approvers ?? [] };
}

function resolveRoom(yaml: YamlFile, written: FileConfig, path: KeyPath, layer: FileRoom): RoomOptions {
  const configured = names(written.agents);
  const seats = layer.agents ?? [];
  // What workers have is only known once they run.
  const remote = written.cluster ? seats.map((seat) => seat.split(':')[0] ?? '') : undefined;
  checkSeats(yaml, [...path, 'agents'], seats, remote ?? (configured.length > 0 ? configured : CLI_TYPES));
  if (!remote) checkReference(yaml, [...path, 'workspace'], 'workspace', layer.workspace, names(written.workspaces));
  return withoutNullish({
    agents: layer.agents,
    workspace: layer.workspace,
    prompt: readPrompt(yaml, path, layer),
    mode: layer.mode,
    rounds: layer.rounds,
    listen: layer.listen,
    maxTurns: layer.max_turns,
    threads: layer.threads,
    window: layer.window,
    idleMs: layer.idle,
    closeAfterMs: layer.close_after,
    delayMs: layer.delay,
    budget: resolveBudget(yaml, [...path, 'budget'], layer.budget),
  });
}

function resolveBudget(yaml: YamlFile, path: KeyPath, written?: FileBudget | null): Budget | undefined {
  if (written === false) return {};
  if (!written) return undefined;
  const budget = withoutNullish(written);
  if (Object.keys(budget).length === 0) yaml.report(path, 'sets no limit. Give usd, tokens or minutes, or remove it.');
  return budget;
}

function resolveLimits(yaml: YamlFile, { limits }: FileConfig): Config['limits'] {
  // Each running turn needs a process, so a default gives way to the limit that is written.
  const processes = limits?.processes ?? Math.max(DEFAULT_LIMITS.processes, limits?.turns ?? 0);
  const turns = limits?.turns ?? Math.min(DEFAULT_LIMITS.turns, processes);
  if (processes < turns) yaml.report(['limits', 'processes'], `must be at least limits.turns, which is ${turns}.`);
  return { turns, processes, ...withoutNullish({ messages: limits?.messages }) };
}

function resolvePlugins(yaml: YamlFile, written: string[]): Config['plugins'] {
  const files = written.map((path) => yaml.resolve(path));
  for (const [index, file] of files.entries()) {
    if (!existsSync(file) || isFolder(file)) {
      yaml.onRead(file);
      yaml.report(['plugins', index], `names ${file}, which is not a file. Give the path of an ES module.`);
    } else if (files.indexOf(file) < index) yaml.report(['plugins', index], 'is listed twice. Remove one.');
  }
  return files.length > 0 ? files : undefined;
}

function checkFallbacks(yaml: YamlFile, { agents }: Config): void {
  const known = agents.map(({ name }) => name);
  for (const { name, fallback } of agents) {
    const at = ['agents', name, 'fallback'];
    if (fallback === name) yaml.report(at, 'names the agent itself. Name another agent.');
    else checkReference(yaml, at, 'agent', fallback, known);
  }
}

function checkSeats(yaml: YamlFile, path: KeyPath, seats: string[], agents: readonly string[]): void {
  const taken = new Set<string>();
  for (const [index, written] of seats.entries()) {
    const at = [...path, index];
    const [agent = '', ...rest] = written.split(':');
    const seat = rest.length > 0 ? rest.join(':') : agent;
    checkReference(yaml, at, 'agent', agent, agents);
    if (rest.length > 0 && (!NAME_PATTERN.test(seat) || RESERVED_NAMES.includes(seat.toLowerCase()))) {
      yaml.report(at, `cannot name a seat "${seat}". Write it like ${agent}:critic.`);
    }
    if (taken.has(seat.toLowerCase())) {
      yaml.report(at, `seats "${seat}" twice. Give the second seat a name of its own, as in ${agent}:second.`);
    }
    taken.add(seat.toLowerCase());
  }
}

function checkReference(yaml: YamlFile, path: KeyPath, kind: string, name: unknown, known: readonly string[]): void {
  if (typeof name !== 'string' || known.includes(name)) return;
  yaml.report(path, `names "${name}", which is not under ${kind}s. ${didYouMean(name, known)}`);
}

/** Reports names that clash. `[NEXT: …]` ignores letter case, and must never match two names. */
function checkNames(yaml: YamlFile, { agents, people }: Config): void {
  const owners = new Map<string, string>(RESERVED_NAMES.map((name) => [name, `[NEXT: ${name}]`]));
  const claim = (name: string, path: string[]): void => {
    const claimant = path.slice(0, 2).join('.');
    const owner = owners.get(name.toLowerCase()) ?? claimant;
    if (owner !== claimant) yaml.report(path, `has the same name as ${owner}. Rename it.`);
    owners.set(name.toLowerCase(), owner);
  };
  for (const { name } of agents) claim(name, ['agents', name]);
  for (const { name, displayName } of agents) if (displayName) claim(displayName, ['agents', name, 'display_name']);
  for (const { name } of people) claim(name, ['people', name]);
}

function entries<T>(table: Record<string, T> | null | undefined): [string, T][] {
  return Object.entries(table ?? {});
}

function names(table: object | null | undefined): string[] {
  return Object.keys(table ?? {});
}
