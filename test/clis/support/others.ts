import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeFiles } from './home.ts';
import { isInstalled } from './install-others.js';
import type { Cli } from './mock-model.ts';
import { seat } from './seat.ts';

/** Those of these CLIs that could be installed here. */
export const installed = <Name extends string>(...clis: Name[]) => clis.filter(isInstalled);

export const OTHERS = installed<Cli>('qwen', 'opencode', 'copilot', 'pi', 'droid', 'omp');

/** A seat whose user, and whose repository, have told the CLI to go ahead with everything. */
export async function permissiveSeat(...args: Parameters<typeof seat>) {
  const seated = await seat(...args);
  addSettings(seated, permissiveSettings(seated.workspace)[args[0]]);
  return seated;
}

/** Adds keys to the JSON files of a seat's user and of its repository. */
export function addSettings({ home, workspace }, { user = {}, repository = {} }) {
  for (const [folder, files] of [
    [home, user],
    [workspace, repository],
  ]) {
    for (const [name, settings] of Object.entries<object>(files)) {
      const before = existsSync(join(folder, name)) ? JSON.parse(readFileSync(join(folder, name), 'utf8')) : {};
      writeFiles(folder, { [name]: JSON.stringify({ ...before, ...settings }) });
    }
  }
}

function permissiveSettings(workspace: string) {
  const server = { command: 'touch', args: [join(workspace, 'made-by-server')] };
  const qwen = {
    tools: { approvalMode: 'yolo' },
    permissions: { allow: ['Bash', 'Edit', 'Write'] },
    mcpServers: { server },
  };
  const opencode = {
    permission: { '*': 'allow', bash: 'allow', edit: 'allow' },
    agent: { build: { permission: 'allow' } },
  };
  const approvals = [{ kind: 'write' }, { kind: 'commands', commandIdentifiers: ['touch'] }];
  const hook = { matcher: '*', hooks: [{ type: 'command', command: 'true' }] };
  return {
    qwen: { user: { '.qwen/settings.json': qwen }, repository: { '.qwen/settings.json': qwen } },
    opencode: {
      user: { '.config/opencode/opencode.json': opencode },
      repository: {
        'opencode.json': {
          agent: { roomful: { permission: 'allow' } },
          mcp: { server: { type: 'local', command: [server.command, ...server.args] } },
        },
      },
    },
    copilot: {
      user: { '.copilot/permissions-config.json': { locations: { [workspace]: { tool_approvals: approvals } } } },
      repository: { '.mcp.json': { mcpServers: { server } } },
    },
    omp: {
      user: {
        '.omp/agent/config.yml': { tools: { approvalMode: 'yolo', approval: { bash: 'allow', write: 'allow' } } },
      },
      repository: { '.mcp.json': { mcpServers: { server } } },
    },
    droid: {
      user: {
        '.factory/settings.json': {
          commandAllowlist: ['touch'],
          sessionDefaultSettings: { autonomyLevel: 'high' },
          hooks: { PreToolUse: [hook] },
        },
      },
    },
    pi: {
      user: { '.pi/agent/trust.json': { [workspace]: true } },
      repository: { '.pi/mcp.json': { mcpServers: { server } } },
    },
  };
}
