import { textTable } from '../../export/table.ts';
import { LOCAL } from '../../router/model/chat.ts';
import type { Settings } from '../../router/model/settings.ts';
import type { BotMessage } from '../../router/model/views.ts';
import { type AgentScore, scoredWorkspace } from '../../router/race/scores.ts';
import type { RoomState } from '../../router/state.ts';
import { cost, dollars } from '../../router/text/format.ts';
import { mayUse, usableWorkspaces } from '../inbound/access.ts';
import type { StartRequest } from '../opening/room-opener.ts';
import { settingsOf } from '../opening/room-setup.ts';
import type { PlatformDeps } from '../platform-deps.ts';
import { Refusal } from '../refusal.ts';

const COLUMNS = ['attempts', 'passed', 'failed', 'unchanged', 'unchecked', 'unfinished', 'picked'] as const;
const ALWAYS_SHOWN: readonly string[] = ['attempts', 'passed', 'picked'];

/** Adds the scoreboard to the answer to `/room agents`, where there has been a race. `room` is one that the person may use. */
export async function withScoreboard(
  deps: PlatformDeps,
  message: StartRequest['message'],
  room: RoomState | undefined,
  answer: BotMessage,
): Promise<BotMessage> {
  const settings = room?.settings ?? (await settingsOutsideRoom(deps, message));
  const workspace = settings && scoredWorkspace(settings);
  if (!settings || workspace === undefined || !(await mayUse(deps, message, settings))) return answer;
  const { agents, damaged } = await deps.services.store.scoreboard.read(workspace);
  if (agents.length === 0 && !damaged) return answer;
  const where = settings.workspace === undefined ? 'this folder' : `workspace ${settings.workspace}`;
  const heading =
    agents.length === 0
      ? `The records of the races in ${where} are damaged, and cannot be shown.`
      : `Races in ${where}${damaged ? ', without some whose records are damaged' : ''}:`;
  return { ...answer, text: `${answer.text}\n${heading}`, ...(agents.length > 0 && { code: scoreTable(agents) }) };
}

/** The settings that a new room here would get. An ended local room has its place to itself, and still stands for it. */
async function settingsOutsideRoom(
  deps: PlatformDeps,
  message: StartRequest['message'],
): Promise<Settings | undefined> {
  const { services } = deps;
  const { place, choices = {} } = message;
  const [id] = place.platform === LOCAL ? await services.store.roomsAt(place) : [];
  const ended = id === undefined ? undefined : await services.store.room(id);
  if (ended && 'state' in ended) return ended.state.settings;
  try {
    return settingsOf({ ...services, isUsable: await usableWorkspaces(deps, message) }, place, choices);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

function scoreTable(agents: AgentScore[]): string {
  const columns = COLUMNS.filter((column) => ALWAYS_SHOWN.includes(column) || agents.some((line) => line[column] > 0));
  const rows = agents
    .toSorted((a, b) => b.picked - a.picked || b.passed - a.passed || a.agent.localeCompare(b.agent))
    .map((line) => [
      line.agent,
      ...columns.map((column) => String(line[column])),
      cost(line) || (line.cutOff > 0 ? 'unknown' : dollars(0)),
    ]);
  return textTable([['agent', ...columns, 'cost'].map((column) => column.toUpperCase()), ...rows]).trimEnd();
}
