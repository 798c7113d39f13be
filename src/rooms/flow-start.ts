import { messageOf, SetupError } from '../base/errors.ts';
import { type FlowWish, loadFlow } from '../config/flow.ts';
import type { Place } from '../router/chat.ts';
import type { Choices, Seat } from '../router/state.ts';
import type { Services } from './services.ts';
import { freeTint, Refusal, type Setup, setUp } from './setup.ts';

const BRIEF = 'ROOMFUL.md';

/** A flow's room: its seats are those with a part, and with no target its topic is the workspace's brief. */
export async function setUpFlow(
  services: Services,
  place: Place,
  wished: Choices,
  wish: FlowWish,
  target: string,
): Promise<Setup & { choices: Choices; target: string }> {
  const { config, host } = services;
  if (wished.mode !== undefined || wished.rounds !== undefined)
    throw new Refusal('A flow decides who speaks, so `mode` and `rounds` would do nothing. Leave them out.');
  const company = {
    configFile: config.file,
    roster: setUp(services, place, wished).seats,
    agents: host.agents(),
    workspaces: host.workspaces().map(({ name }) => name),
  };
  const { flow, seats: cast, ...where } = refusing(() => loadFlow(wish, company));
  const choices = { ...wished, ...((wished.workspace ?? wished.folder) === undefined && where), flow };
  const { settings } = setUp(services, place, choices);
  const seats: Seat[] = [];
  for (const seat of cast) seats.push({ ...seat, tint: freeTint(seat.tint ?? 0, seats) });
  if (target !== '') return { settings, seats, choices, target };

  // From the workspace itself, as a worktree would have only what is committed.
  const { workspace, folder } = settings;
  const reading =
    (workspace ?? folder) === undefined ? undefined : host.work?.read({ room: 'brief', workspace, folder }, BRIEF);
  const brief = await reading?.catch((error: unknown) => Promise.reject(new Refusal(messageOf(error))));
  if (!brief?.trim() && flow.steps.some(({ prompt }) => prompt.includes('{target}')))
    throw new Refusal(
      `Flow ${flow.name} needs a target. Write one after the flow's name, or put it in the workspace's ${BRIEF}.`,
    );
  return { settings, seats, choices, target: brief?.trim() ?? '' };
}

function refusing<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof SetupError ? new Refusal(error.message) : error;
  }
}
