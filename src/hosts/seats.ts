import { resolve, sep } from 'node:path';
import type { AgentConfig } from '../agents/agent.ts';
import { DEFAULT_TIMEOUT_MS, isUnchecked, levelFor } from '../agents/catalog.ts';
import { AgentError } from '../agents/failures.ts';
import { ACCESS_LEVELS, type Access } from '../router/agent.ts';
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
export function resolveSeat(request: SeatRequest & { prompt?: string }, config: HostConfig): Seat {
  const { room, seat, session, prompt, output, role } = request;
  const cwd = folderOf(request, config);
  const agent = request.command ? stepAgent(request, request.command, cwd) : configured(request.agent, config);
  return {
    room,
    seat,
    session,
    agent,
    access: accessOf(agent, request.access),
    cwd,
    files: roomFolder(config.home, room, 'files'),
    values: prompt === undefined ? undefined : { prompt, output, role: role ?? agent.prompt },
  };
}

function configured(name: string, { agents }: HostConfig): AgentConfig {
  const agent = agents.find((candidate) => candidate.name === name);
  if (!agent) throw refusal(`There is no agent "${name}" on this host.`, 'Add it under `agents` in the config.');
  return agent;
}

function stepAgent({ seat, access }: SeatRequest, [program, ...args]: string[], cwd: string): AgentConfig {
  if (!program) throw refusal(`The command of ${seat} is empty.`, 'Start it with the name of a program.');
  const command = [program.includes(sep) ? resolve(cwd, program) : program, ...args];
  return { name: seat, type: 'exec', step: true, access, command, args: [], env: {}, timeoutMs: DEFAULT_TIMEOUT_MS };
}

function accessOf({ name, type, access }: AgentConfig, asked: Access): Access {
  const narrowed = ACCESS_LEVELS.indexOf(asked) < ACCESS_LEVELS.indexOf(access);
  if (narrowed && isUnchecked(type)) {
    throw refusal(
      `${name} is declared as ${access}, and ${type === 'exec' ? 'a plain command' : 'a plugin'} cannot be held to ${asked}.`,
      'Give this turn to another agent.',
    );
  }
  const wanted = narrowed ? asked : access;
  const level = levelFor(type, wanted);
  if (level) return level;
  throw refusal(
    `${name} cannot be held to ${wanted}, because ${type} changes files without asking.`,
    narrowed ? 'Give this turn to another agent.' : `To let it, set \`agents.${name}.access\` to full in the config.`,
  );
}

function refusal(message: string, fix: string): AgentError {
  return new AgentError({ kind: 'crashed', message, fix });
}
