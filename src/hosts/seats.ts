import type { AgentConfig } from '../agents/agent.ts';
import { rowOf } from '../agents/catalog.ts';
import { AgentError } from '../agents/failures.ts';
import { ACCESS_LEVELS } from '../router/agent.ts';
import type { Workspace } from '../router/workspace.ts';
import { roomFolder } from './files.ts';
import { folderOf } from './folder.ts';
import type { SeatRequest } from './host.ts';
import type { Seat } from './seat-process.ts';

export interface HostConfig {
  agents: AgentConfig[];
  workspaces: Workspace[];
  home: string;
}

/** Turns the names in a request into a command, a folder and an access level. */
export function resolveSeat(request: SeatRequest, config: HostConfig): Seat {
  const agent = config.agents.find(({ name }) => name === request.agent);
  if (!agent)
    throw refusal(`There is no agent "${request.agent}" on this host.`, 'Add it under `agents` in the config.');
  const narrowed = ACCESS_LEVELS.indexOf(request.access) < ACCESS_LEVELS.indexOf(agent.access);
  if (narrowed && rowOf(agent.type).driver === 'exec') {
    throw refusal(
      `${agent.name} is declared as ${agent.access}, and a plain command cannot be held to ${request.access}.`,
      'Give this turn to another agent.',
    );
  }
  const { room, seat, session } = request;
  return {
    room,
    seat,
    session,
    agent,
    access: narrowed ? request.access : agent.access,
    cwd: folderOf(request, config),
    files: roomFolder(config.home, room, 'files'),
  };
}

function refusal(message: string, fix: string): AgentError {
  return new AgentError({ kind: 'crashed', message, fix });
}
