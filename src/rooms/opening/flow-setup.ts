import { messageOf, SetupError } from '../../base/errors.ts';
import { type FlowRequest, loadFlow } from '../../config/flow-files/load.ts';
import type { Flow } from '../../router/flows/flow.ts';
import type { Place } from '../../router/model/chat.ts';
import type { RoomChoices, Seat } from '../../router/state.ts';
import { inventoryForNewRoom } from '../host-lookup.ts';
import type { Services } from '../services.ts';
import { checkSeatCount, freeTint, Refusal, type Setup, type SetupDeps, settingsOf, setUpRoom } from './room-setup.ts';

const BRIEF = 'ROOMFUL.md';

type Cast = Setup & { choices: RoomChoices & { flow: Flow } };

/** A flow's room, whose seats are those with a part. */
export function setUpFlowRoom(givens: SetupDeps, place: Place, wished: RoomChoices, wish: FlowRequest): Cast {
  const { config, fleet } = givens;
  const host = inventoryForNewRoom(givens, wished);
  if (wished.mode !== undefined || wished.rounds !== undefined)
    throw new Refusal('A flow decides who speaks, so `mode` and `rounds` would do nothing. Leave them out.');
  const agents = host.agents();
  const company = {
    configFile: config.file,
    // A flow of commands needs no agent.
    roster: agents.length > 0 ? setUpRoom(givens, place, wished).seats : [],
    agents,
    workspaces: host.workspaces().map(({ name }) => name),
  };
  const { flow, seats: cast, workspace, folder } = refusing(() => loadFlow(wish, company));
  const free = wish.roaming || (wished.workspace ?? wished.folder) === undefined;
  const choices = { ...wished, ...(free && (workspace ?? folder) !== undefined && { workspace, folder }), flow };
  // A worker takes no command and no folder.
  if (host === fleet && (choices.folder !== undefined || cast.some(({ command }) => command)))
    return setUpFlowRoom({ config, host: givens.host }, place, wished, wish);
  checkSeatCount(cast.length);
  const seats: Seat[] = [];
  for (const seat of cast) seats.push({ ...seat, tint: freeTint(seat.tint ?? 0, seats) });
  return { settings: settingsOf(givens, place, choices), seats, choices };
}

export async function setUpFlowWithTarget(
  services: Services,
  place: Place,
  wished: RoomChoices,
  wish: FlowRequest,
  target: string,
): Promise<Cast & { target: string }> {
  const { settings, seats, choices } = setUpFlowRoom(services, place, wished, wish);
  // From the workspace itself, as a worktree would have only what is committed.
  const read = async (path: string): Promise<string | undefined> => {
    const { workspace, folder, clustered } = settings;
    const host = clustered ? services.fleet?.hostWithWorkspace(workspace ?? '') : services.host;
    return (workspace ?? folder) === undefined
      ? undefined
      : host?.work?.read({ room: 'brief', workspace, folder }, path);
  };
  return { settings, seats, choices, target: await resolveTarget(choices.flow, target, read) };
}

/** With no target, the topic is the workspace's brief. */
export async function resolveTarget(
  flow: Flow,
  target: string,
  read: (path: string) => Promise<string | undefined>,
): Promise<string> {
  if (target.trim() !== '') return target;
  const brief = await read(BRIEF).catch((error: unknown) => Promise.reject(new Refusal(messageOf(error))));
  if (!brief?.trim() && flow.steps.some(({ prompt }) => prompt.includes('{target}')))
    throw new Refusal(
      `Flow ${flow.name} needs a target. Write one after the flow's name, or put it in the workspace's ${BRIEF}.`,
    );
  return brief?.trim().replaceAll('\r\n', '\n') ?? '';
}

function refusing<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof SetupError ? new Refusal(error.message) : error;
  }
}
