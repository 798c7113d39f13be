import { basename } from 'node:path';
import type { Config, WorkspaceAccess } from '../../config/config.ts';
import { isRestricted, listsToApprove } from '../../config/workspace-access.ts';
import { isOutsider, type Message, type Place } from '../../router/model/chat.ts';
import type { Settings } from '../../router/model/settings.ts';
import { type BotMessage, notice } from '../../router/model/views.ts';
import type { RoomState } from '../../router/state.ts';
import { inventoryForNewRoom } from '../host-lookup.ts';
import type { PlatformDeps } from '../platform-deps.ts';
import { Refusal } from '../refusal.ts';

type AccessDeps = Pick<PlatformDeps, 'sender' | 'services'>;

/** Who acts, and where. */
export type Actor = Pick<Message, 'author' | 'place'> & { direct?: boolean };

/** A room's `settings`, or just `{ workspace }`. With no workspace, the top level alone decides. */
export type WorkspaceRef = Pick<Settings, 'workspace' | 'restricted'>;

const CLOSED: WorkspaceAccess = { allow: [], channels: [] };

/** Checks the top-level lists for a message, a command or a click. Resolves to what to tell a person who is denied. */
export async function accessDenial(deps: AccessDeps, actor: Actor, toApprove = false): Promise<BotMessage | undefined> {
  const { config } = deps.services;
  const { id } = actor.author;
  const refuse = (why: string, key: string): BotMessage => ({
    ...notice(`${why} Your id is \`${id}\`. Whoever runs Roomful can add it to this list in ${basename(config.file)}:`),
    code: `${key}: [${id}]`,
  });
  if (!(await mayUse(deps, actor, {}))) return refuse('You are not allowed to use Roomful yet.', 'allow');
  return toApprove && !(await mayApprove(deps, actor, {}))
    ? refuse('Only an approver can answer that.', 'approvers')
    : undefined;
}

/** The lists of people, user groups and roles that an approver of the workspace is on: every one, not just any. */
export function approverLists(config: Config, workspace: WorkspaceRef): string[][] {
  return listsToApprove(config, accessOf(config, workspace));
}

/** Whether this person may use this workspace in this place. */
export async function mayUse(deps: AccessDeps, actor: Actor, workspace: WorkspaceRef): Promise<boolean> {
  const { config } = deps.services;
  const lists = [config.allow, accessOf(config, workspace).allow].filter((list) => Array.isArray(list));
  return passes(deps, actor, workspace, lists);
}

export async function mayApprove(deps: AccessDeps, actor: Actor, workspace: WorkspaceRef): Promise<boolean> {
  return passes(deps, actor, workspace, approverLists(deps.services.config, workspace));
}

/** Whether the workspace is kept for fewer people than the top level allows. */
export function hasOwnAllowList(config: Config, workspace: WorkspaceRef): boolean {
  return accessOf(config, workspace).allow !== undefined;
}

/** Whether this person, in this place, may learn that the room exists. A private thread's room shows only inside it. */
export async function maySee(
  deps: AccessDeps,
  actor: Actor,
  { place, settings }: { place: Place; settings: WorkspaceRef },
): Promise<boolean> {
  if (place.platform !== actor.place.platform || place.channel !== actor.place.channel) return false;
  if (!(await mayUse(deps, actor, settings))) return false;
  return place.thread === actor.place.thread || !(await deps.sender.platform.isPrivateThread?.(place));
}

/** Throws a `Refusal` unless the person may use the room. */
export async function checkRoomAccess(deps: AccessDeps, actor: Actor, { settings }: RoomState): Promise<void> {
  if (!(await mayUse(deps, actor, settings))) throw leftOutRefusal(actor);
}

/** It names no workspace, and is the same whichever list the person or the place is missing from. */
export function leftOutRefusal({ author }: Actor): Refusal {
  return new Refusal(
    `You cannot use this room: the config keeps its workspace for other people or channels. Ask whoever runs Roomful, and give your id, \`${author.id}\`. For a room of your own, type \`/room start\`.`,
  );
}

/** A test of which workspaces, by name, this person may use and learn of in this place. */
export async function usableWorkspaces(deps: AccessDeps, actor: Actor): Promise<(workspace: string) => boolean> {
  if (deps.sender.platform.trusted || isOutsider(actor.author)) return () => true;
  const { config } = deps.services;
  const usable = new Map<string, boolean>();
  for (const workspace of config.workspaceAccess.keys())
    usable.set(workspace, await mayUse(deps, actor, { workspace }));
  // The lists of a workspace that is gone are gone too, so its name stays hidden.
  const offered = inventoryForNewRoom(deps.services, {}).workspaces();
  return (workspace) =>
    usable.get(workspace) ??
    (accessOf(config, { workspace }) !== CLOSED && offered.some(({ name }) => name === workspace));
}

/** Whether the workspace may not be used in this place, by anyone. A thread counts as its channel. */
export function isBarred(
  { sender, services }: AccessDeps,
  { place, settings, direct }: { place: Place; settings: WorkspaceRef; direct?: boolean },
): boolean {
  const { channels } = accessOf(services.config, settings);
  return !sender.platform.trusted && channels !== undefined && (direct === true || !channels.includes(place.channel));
}

/** Where lists are in use, a name that the config lacks is closed: it may be a restricted workspace's old or new one. */
function accessOf({ workspaceAccess }: Config, { workspace, restricted }: WorkspaceRef): WorkspaceAccess {
  if (workspace === undefined) return {};
  return (
    workspaceAccess.get(workspace) ?? (restricted || [...workspaceAccess.values()].some(isRestricted) ? CLOSED : {})
  );
}

async function passes(deps: AccessDeps, actor: Actor, settings: WorkspaceRef, lists: string[][]): Promise<boolean> {
  const { platform } = deps.sender;
  const { author, place, direct } = actor;
  // Such a caller has the host's shell, and is on no list. The room would still post in its channel.
  if (platform.trusted || isOutsider(author)) return !isBarred(deps, { place, settings });
  if (isBarred(deps, { place, settings, direct })) return false;
  for (const ids of new Set(lists))
    if (!ids.includes(author.id) && !(await platform.inGroup?.(author, place, ids))) return false;
  return true;
}
