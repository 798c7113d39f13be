import type { Config, RoomOptions } from '../../config/config.ts';
import type { Fleet } from '../../hosts/fleet.ts';
import type { RoomFolder } from '../../hosts/host.ts';
import type { AgentProfile } from '../../router/model/agent.ts';
import type { Place } from '../../router/model/chat.ts';
import { MAX_SEATS, NAME_PATTERN, RESERVED_NAMES, type Settings } from '../../router/model/settings.ts';
import { TINTS } from '../../router/model/views.ts';
import type { RoomChoices, RoomState, Seat } from '../../router/state.ts';
import { names } from '../../router/text/format.ts';
import { fold } from '../../router/text/names.ts';
import { replacementSeat } from '../../router/turns/failures.ts';
import { type HostInventory, inventoryForNewRoom, inventoryOf } from '../host-lookup.ts';
import { Refusal } from '../refusal.ts';
import type { Services } from '../services.ts';

/** What a room is set up from. */
export interface SetupDeps {
  config: Config;
  host: HostInventory;
  fleet?: Fleet;
}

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
  const { config, fleet } = deps;
  const host = inventoryForNewRoom(deps, choices);
  if (choices.team !== undefined && !config.teams.has(choices.team))
    throw unknownName('team', choices.team, [...config.teams.keys()].join(', '));
  const options = optionsFor(config, place, choices);
  const workspaces = host.workspaces();
  const name = choices.folder === undefined ? (options.workspace ?? workspaces[0]?.name) : undefined;
  const workspace = workspaces.find((each) => each.name === name);
  if (name !== undefined && host === fleet && workspaces.length === 0)
    throw new Refusal(noWorkerHas(fleet, 'a workspace'));
  if (name !== undefined && !workspace) throw unknownName('workspace', name, names(workspaces));

  const chosen = workspace && { ...workspace, worktree: workspace.worktree ?? ('auto' as const) };
  return { ...settingsFor(config, options, choices, chosen), ...(host === fleet && { clustered: true }) };
}

/** An existing room's setup under the current config. It keeps its seats and its workspace, to which its sessions are tied. */
export function refreshSetup(services: Services, state: RoomState): RoomSetup {
  const { config } = services;
  const { place, choices, settings, seats, work } = state;
  const host = inventoryOf(services, state);
  const profiles = host.agents();
  const { workspace: name, clustered } = settings;
  const current = host.workspaces().find((each) => each.name === name) ?? settings;
  // Until its folder is made on a worker, that worker's own config decides.
  const worktree = clustered && !work.checkout ? (current.worktree ?? 'auto') : settings.worktree;
  const workspace = name === undefined ? undefined : { ...current, name, worktree };
  return {
    settings: {
      ...settingsFor(config, optionsFor(config, place, choices), choices, workspace),
      ...(clustered && { clustered }),
    },
    seats: seats.map((seat) => {
      const profile = profiles.find(({ agent }) => agent === seat.agent);
      if (!profile || seat.command) return seat;
      const fresh = seatFrom(profile, seat.name, seat.tint);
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

export function roomFolderOf({ id, settings: { workspace, folder, worktree } }: RoomState): RoomFolder {
  return { room: id, workspace, folder, worktree };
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
  options: RoomOptions,
  choices: RoomChoices,
  workspace?: { name: string } & Pick<Settings, 'worktree' | 'check' | 'sandboxed' | 'remote'>,
): Settings {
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
    budget: options.budget,
    workspace: workspace?.name,
    folder: choices.folder,
    worktree: workspace?.worktree,
    check: workspace?.check,
    sandboxed: workspace?.sandboxed,
    remote: workspace?.remote,
    ...(options.prompt !== undefined && { prompt: options.prompt }),
  };
}

function unknownName(kind: string, name: string, known: string): Refusal {
  const choice = known ? `Pick from: ${known}.` : `The config has no ${kind}s.`;
  return new Refusal(`There is no ${kind} called "${name}". ${choice}`);
}
