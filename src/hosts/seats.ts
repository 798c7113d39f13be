import { mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentConfig } from '../agents/agent.ts';
import { rowOf } from '../agents/catalog.ts';
import { AgentError } from '../agents/failures.ts';
import { ACCESS_LEVELS } from '../router/agent.ts';
import type { Workspace } from '../router/workspace.ts';
import { roomFolder } from './files.ts';
import type { SeatRequest, Site } from './host.ts';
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
  };
}

export function folderOf({ room, workspace }: Site, { workspaces, home }: HostConfig): string {
  if (workspace === undefined) {
    const folder = roomFolder(home, room, 'work');
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    // Gemini loads the nearest .env above its folder, which would otherwise be the one with the chat tokens.
    writeFileSync(join(home, 'rooms', '.env'), '', { flag: 'a' });
    return realpathSync(folder);
  }
  const path = workspaces.find(({ name }) => name === workspace)?.path;
  if (!path)
    throw refusal(`There is no workspace "${workspace}" on this host.`, 'Add it under `workspaces` in the config.');
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw refusal(`The workspace ${path} is not a folder.`, `Restore it, or correct \`workspaces.${workspace}.path\`.`);
  }
  return realpathSync(path);
}

function refusal(message: string, fix: string): AgentError {
  return new AgentError({ kind: 'crashed', message, fix });
}
