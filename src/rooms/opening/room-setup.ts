import type { Config, RoomOptions } from '../../config/config.ts';
import { asJudge } from '../../config/flow-files/race.ts';
import { isRestricted } from '../../config/workspace-access.ts';
import type { Fleet } from '../../hosts/fleet.ts';
import type { RoomFolder } from '../../hosts/host.ts';
import { startPointOf } from '../../router/branches/start-point.ts';
import { keptPick } from '../../router/commands/models.ts';
import type { AgentProfile } from '../../router/model/agent.ts';
import type { Place } from '../../router/model/chat.ts';
import {
  type Budget,
  DEFAULT_BUDGET,
  MAX_SEATS,
  NAME_PATTERN,
  RESERVED_NAMES,
  type Settings,
} from '../../router/model/settings.ts';
import { TINTS } from '../../router/model/views.ts';
import type { WorkspaceProfile } from '../../router/model/workspace.ts';
import { folderId } from '../../router/race/folders.ts';
import { folderOf } from '../../router/race/state.ts';
import type { RoomChoices, RoomState, Seat } from '../../router/state.ts';
import { names } from '../../router/text/format.ts';
import { fold } from '../../router/text/names.ts';
import { replacementSeat } from '../../router/turns/failures.ts';
import { type HostInventory, inventoryForNewRoom, inventoryOf } from '../host-lookup.ts';
import { Refusal } from '../refusal.ts';
import type { Services } from '../services.ts';
import { hasRace } from './race-setup.ts';

/** What a room is set up from. */
export interface SetupDeps {
  config: Config;
  host: HostInventory;
  fleet?: Fleet;
  /** Which workspaces the person may use here; by default, all. The others are treated as if they did not exist. */
  isUsable?: WorkspaceTest;
}

type WorkspaceTest = (workspace: string) => boolean;

export interface RoomSetup {
  settings: Settings;
  seats: Seat[];
}

/** A new room's settings and seats. Throws a `Refusal` for a name that the config does not have. */
export function setUpRoom(deps: SetupDeps, place: Place, choices: RoomChoices): RoomSetup {
  const settings = settingsOf(deps, place, choices);
  const options = optionsFor(deps.config, place, choices);
  const profiles = inventoryForNewRoom(deps, choices).agents();
  const everyone = settings.clustered ? deps.fleet?.defaultAgents(settings.workspace) : undefined;
  const seats: Seat[] = [];
  for (const spec of options.agents ?? everyone ?? profiles.map(({ agent }) => agent))
    seats.push(seatFor(profiles, spec, seats));
  if (seats.length === 0) throw new Refusal(noAgentsMessage(deps, settings));
  const duplicate = seats.find((seat, index) => seats.findIndex(({ name }) => fold(name) === fold(seat.name)) < index);
  if (duplicate)
    throw new Refusal(
      `Two seats are called "${duplicate.name}". Give each its own name, as in \`${duplicate.agent}:critic\`.`,
    );
  return { settings, seats };
}

function noAgentsMessage({ fleet }: SetupDeps, { clustered }: Settings): string {
  if (!fleet)
    return 'There are no agents to seat. On the host, install an agent CLI, log in, and list it under `agents` in the config.';
  return clustered
    ? noWorkerHas(fleet, 'an agent')
    : "A room in this folder runs on the bot's own host, where no agent CLI is ready. For a worker, use `roomful run --workspace NAME` or `roomful chat`.";
}

function noWorkerHas({ disconnected }: Fleet, thing: string): string {
  return disconnected
    ? 'Redis cannot be reached, so what the workers have is not known yet. Try again when it is back.'
    : `No worker has offered ${thing} yet. Start one with \`roomful worker --name NAME\`.`;
}

export function settingsOf(deps: SetupDeps, place: Place, choices: RoomChoices): Settings {
  const { config, fleet, isUsable } = deps;
  const teams = usableTeams(config, isUsable);
  if (choices.team !== undefined && !teams.includes(choices.team))
    throw unknownName('team', choices.team, teams.join(', '));
  const workspace = choices.folder === undefined ? pickWorkspace(deps, place, choices) : undefined;
  const chosen = workspace && { ...workspace, worktree: workspace.worktree ?? ('auto' as const) };
  const clustered = inventoryForNewRoom(deps, choices) === fleet;
  return { ...settingsFor(config, place, choices, chosen), ...(clustered && { clustered }) };
}

/** The teams, without those whose workspace the person may not use. */
export function usableTeams({ teams }: Config, isUsable: WorkspaceTest = () => true): string[] {
  return [...teams].filter(([, { workspace }]) => workspace === undefined || isUsable(workspace)).map(([name]) => name);
}

function pickWorkspace(deps: SetupDeps, place: Place, choices: RoomChoices): WorkspaceProfile | undefined {
  const { config, fleet, isUsable = () => true } = deps;
  const all = inventoryForNewRoom(deps, choices).workspaces();
  const usable = all.filter(({ name }) => isUsable(name));
  // `room.workspace` is a default for everyone, which gives way. A channel or a team means its workspace.
  const preferred = [config.room.workspace].find((name) => name !== undefined && isUsable(name));
  const name = optionsFor({ ...config, room: { workspace: preferred } }, place, choices).workspace;
  if (name === undefined) return usable[0];
  const workspace = usable.find((each) => each.name === name);
  if (workspace) return workspace;
  if (fleet && all.length === 0) throw new Refusal(noWorkerHas(fleet, 'a workspace'));
  if (choices.workspace !== undefined || isUsable(name)) throw unknownName('workspace', name, names(usable));
  const fix =
    usable.length > 0
      ? `Pick another with \`/room start workspace=NAME\`: ${names(usable)}.`
      : 'Ask whoever runs Roomful.';
  throw new Refusal(`This channel's rooms use a workspace that is kept for other people. ${fix}`);
}

/** The budget that the config gives a room with these choices. */
export function configuredBudget(config: Config, place: Place, { team }: RoomChoices): Budget {
  return optionsFor(config, place, { team }).budget ?? DEFAULT_BUDGET;
}

/** An existing room's setup under the current config. It keeps its seats and its workspace, to which its sessions are tied. */
export function refreshSetup(services: Services, state: RoomState): RoomSetup {
  const { config } = services;
  const { place, choices, settings, seats, work } = state;
  const host = inventoryOf(services, state);
  const profiles = host.agents();
  const { workspace: name, clustered, restricted } = settings;
  const current = host.workspaces().find((each) => each.name === name) ?? settings;
  // Until its folder is made on a worker, that worker's own config decides.
  const worktree = clustered && !work.checkout ? (current.worktree ?? 'auto') : settings.worktree;
  const workspace = name === undefined ? undefined : { ...current, name, worktree, restricted };
  return {
    settings: {
      ...settingsFor(config, place, choices, workspace),
      ...(clustered && { clustered }),
    },
    seats: seats.map((seat) => {
      const profile = profiles.find(({ agent }) => agent === seat.agent);
      if (!profile || seat.command) return seat;
      const own = seatFrom(profile, seat.name, seat.tint);
      const plain = choices.flow?.steps.some(({ race }) => race?.judge === seat.name) ? asJudge(own) : own;
      const fresh = { ...plain, ...keptPick(seat.picked, plain) };
      if (seat.replaces === undefined) return fresh;
      const original = profiles.find(({ agent }) => agent === seat.replaces);
      return replacementSeat(original ? seatFrom(original, seat.name, seat.tint) : seat, fresh);
    }),
  };
}

/** Makes a seat from `spec`, which is `agent`, or `agent:name` for a seat with a name of its own. */
export function seatFor(profiles: AgentProfile[], spec: string, others: Seat[]): Seat {
  checkSeatCount(others.length + 1);
  const [agent = '', ...rest] = spec.replace(/^@/, '').split(':');
  const profile = profiles.find((each) => fold(each.agent) === fold(agent));
  if (!profile) throw unknownName('agent', agent, profiles.map((each) => each.agent).join(', '));
  const name = rest.length > 0 ? rest.join(':') : profile.agent;
  if (!NAME_PATTERN.test(name) || RESERVED_NAMES.includes(fold(name))) {
    throw new Refusal(
      `"${name}" cannot name a seat. Use up to 32 letters, digits, - and _, and neither ${RESERVED_NAMES.join(' nor ')}.`,
    );
  }
  return seatFrom(profile, name, freeTint(profiles.indexOf(profile), others));
}

export function checkSeatCount(seats: number): void {
  if (seats > MAX_SEATS)
    throw new Refusal(
      `A room has at most ${MAX_SEATS} seats. Name fewer with \`agents=\`, or \`/room remove\` one first.`,
    );
}

/** Picks a seat's tint: the agent's usual one, unless another seat of the room has that. */
export function freeTint(usual: number, others: Seat[]): number {
  const tints = Array.from({ length: TINTS }, (_, step) => (usual + step) % TINTS);
  return tints.find((tint) => !others.some((other) => other.tint === tint)) ?? usual % TINTS;
}

/** The folder that the room is in, or that of an attempt of its races. */
export function roomFolderOf(state: RoomState, attempt = folderOf(state)): RoomFolder {
  const { workspace, folder, worktree } = state.settings;
  const start = startPointOf(state);
  return { room: folderId(state.id, attempt), workspace, folder, worktree, ...(start && { start }) };
}

/** Merges the layers of room options, from the weakest to the strongest. */
export function optionsFor(config: Config, place: Place, choices: RoomChoices): RoomOptions {
  const channel = config.channels.get(place.channel);
  const teamOptions = (name: string | undefined): RoomOptions | undefined =>
    name === undefined ? undefined : config.teams.get(name);
  return { ...config.room, ...teamOptions(channel?.team), ...channel, ...teamOptions(choices.team), ...choices };
}

function seatFrom({ displayName, avatar, ...profile }: AgentProfile, name: string, tint: number | undefined): Seat {
  // Two seats of one agent must not look alike.
  return { ...profile, name, tint, ...(name === profile.agent && { displayName, avatar }) };
}

function settingsFor(
  config: Config,
  place: Place,
  choices: RoomChoices,
  workspace?: { name: string } & Pick<
    Settings,
    'worktree' | 'check' | 'sandboxed' | 'remote' | 'base' | 'forge' | 'restricted'
  >,
): Settings {
  const options = optionsFor(config, place, choices);
  const access = workspace && config.workspaceAccess.get(workspace.name);
  const restricted = access ? isRestricted(access) : workspace?.restricted;
  // Untrusted code is checked only in the sandbox, and a fork is pushed nowhere.
  const { start } = choices;
  return {
    mode: options.mode ?? 'round-robin',
    rounds: options.rounds ?? 1,
    listen: options.listen ?? (choices.byMention ? 'participants' : 'everyone'),
    maxTurns: options.maxTurns ?? 12,
    window: options.window ?? 20,
    idleMs: options.idleMs ?? 30 * 60_000,
    closeAfterMs: options.closeAfterMs ?? 8 * 3_600_000,
    people: config.people,
    delayMs: options.delayMs,
    budget: { ...configuredBudget(config, place, choices), ...choices.budget },
    workspace: workspace?.name,
    folder: choices.folder,
    worktree: leavesFolder(choices) || workspace?.worktree,
    check: start?.untrusted && !workspace?.sandboxed ? undefined : workspace?.check,
    sandboxed: workspace?.sandboxed,
    remote: start?.kind === 'commit' && start.fork ? undefined : workspace?.remote,
    ...(workspace?.base !== undefined && { base: workspace.base }),
    ...(workspace && (workspace.forge || config.forges?.has(workspace.name)) && { forge: true }),
    ...(workspace && config.forges?.get(workspace.name)?.followUp === 'push' && { followUp: 'push' }),
    ...(restricted && { restricted }),
    ...(options.prompt !== undefined && { prompt: options.prompt }),
  };
}

/** A room in a plain folder works there, unless it races, or reviews a commit that is not checked out. */
export function leavesFolder({ folder, start, flow }: RoomChoices): boolean {
  return folder !== undefined && (start !== undefined || hasRace(flow));
}

function unknownName(kind: string, name: string, known: string): Refusal {
  const choice = known ? `Pick from: ${known}.` : `The config has no ${kind}s that you can use here.`;
  return new Refusal(`There is no ${kind} called "${name}". ${choice}`);
}
