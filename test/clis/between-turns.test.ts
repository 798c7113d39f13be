import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isRunning } from '../support/fake-clis.ts';
import { until } from '../support/wait.ts';
import type { Step } from './support/apis/api.ts';
import { pathWithoutSandbox, writeFiles } from './support/home.ts';
import { CLIS, type Cli } from './support/mock-model.ts';
import { addSettings, installed, OTHERS } from './support/others.ts';
import { seat } from './support/seat.ts';

const DONE = { text: 'Done.' };
const STOPPED = /still running when the turn ended: .*`sleep`/;
const WENT_ON = expect.stringContaining('went on working');
const call = (name: string, input: object, namespace?: string): Step => ({ tool: { name, input, namespace } });

/** The live processes on this machine that were started for this seat. */
function processesOf({ home }: { home: string }): number[] {
  const isOurs = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0').includes(`HOME=${home}`);
    } catch {
      return false;
    }
  };
  return readdirSync('/proc').filter(isOurs).map(Number).filter(isRunning);
}

/** Each CLI's own way to leave a command running. Copilot waits for one that is not detached. */
const IN_BACKGROUND: Partial<Record<Cli, Step>> = {
  codex: call('exec_command', { cmd: 'sleep 600', login: false, yield_time_ms: 250 }),
  gemini: call('run_shell_command', { command: 'sleep 600', is_background: true }),
  qwen: call('run_shell_command', { command: 'sleep 600', is_background: true }),
  copilot: call('bash', { command: 'sleep 600', description: 'Wait', mode: 'async', detach: true }),
  droid: call('Execute', {
    command: 'sleep 600',
    summary: 'Wait',
    riskLevel: 'low',
    riskLevelReason: 'Harmless',
    fireAndForget: true,
  }),
};
const DAEMON = { shell: 'setsid nohup sleep 600 >/dev/null 2>&1 &\nsleep 0.2' };

describe.for(['auto', 'full'] as const)('at %s', (access) => {
  test.for([...CLIS, ...OTHERS])('%s is kept warm until a turn leaves something running', async (cli) => {
    const seated = await seat(cli, access);
    const { turn, seen } = seated;

    expect(await turn('Dana: the walrus', [{ shell: 'ls' }, DONE])).toMatchObject({ outcome: 'Done.', blocked: [] });
    // Pi has a process for each turn, and Oh My Pi could hide a job inside its own.
    expect(processesOf(seated).length > 0).toBe(cli !== 'pi' && cli !== 'omp');

    for (const step of [DAEMON, IN_BACKGROUND[cli] ?? []].flat()) {
      const { outcome, blocked } = await turn('Dana: start it', [step, DONE]);
      expect(processesOf(seated)).toEqual([]);
      expect(outcome).toBe('Done.');
      // A sandbox ends with Pi, before anything in it can be seen.
      if (cli !== 'pi' || access === 'full') expect(blocked.join()).toMatch(STOPPED);
    }
    expect((await turn('Dana: and now?', [DONE])).outcome).toBe('Done.');
    expect(seen()).toMatch(/the walrus.*start it.*and now/);
  });
});

test.for<Cli>(['claude', 'codex'])('%s is kept warm with the processes of its own sandbox', async (cli) => {
  const seated = await seat(cli, 'auto', { PATH: pathWithoutSandbox(true) });
  expect(await seated.turn('Dana: look', [{ shell: 'ls' }, DONE])).toMatchObject({ outcome: 'Done.', blocked: [] });
  expect(processesOf(seated)).not.toEqual([]);
});

test('codex is kept warm with the process that runs its code', async () => {
  const seated = await seat('codex', 'auto');
  seated.agent.args.push('-c', 'features.code_mode=true');
  const code = { tool: { name: 'exec', input: 'text(String(6 * 7))' } };
  expect(await seated.turn('Dana: work it out', [code, DONE])).toMatchObject({ outcome: 'Done.', blocked: [] });
  expect(seated.seen()).toContain('"42"');
});

const OUTLASTS_TURN = /goal|cron|wakeup|monitor|spawn_agent|send_message|^agent$|run_in_background|^async$/;

test.for<Cli>(['claude', 'codex', ...installed<Cli>('qwen', 'opencode', 'omp')])(
  '%s is offered nothing that outlasts its turn, and makes no call beside it',
  async (cli) => {
    const { turn, model } = await seat(cli, 'full');
    await turn('Dana: hello', [DONE]);
    await turn('Dana: again', [DONE]);

    const tools = model.requests[0].body.tools.flatMap((tool) => tool.tools ?? tool.function ?? tool);
    const names = tools.flatMap(({ name, input_schema, parameters = input_schema }) => [
      name ?? [],
      Object.keys(parameters?.properties ?? {}),
    ]);
    expect(names.flat().filter((name) => OUTLASTS_TURN.test(name))).toEqual([]);
    expect(model.requests).toHaveLength(2);
  },
);

describe('codex', () => {
  const GOAL = [
    call('create_goal', { objective: 'Count' }, 'goals'),
    DONE,
    { text: 'Counting', endless: true, always: true },
  ];

  test.for(['read-only', 'full'] as const)('cannot set itself a goal at %s', async (access) => {
    const { turn, seen } = await seat('codex', access);
    expect(await turn('Dana: count', GOAL)).toMatchObject({ outcome: 'Done.', blocked: [] });
    expect(seen()).toMatch(/unsupported call: \S*create_goal/);
  });

  test('is ended when it follows a goal that `args` allow, and does not take that up again', async () => {
    const seated = await seat('codex', 'full');
    const { host, options, agent, turn, model } = seated;
    agent.args.push('-c', 'features.goals=true');

    const first = await turn('Dana: count', GOAL);
    expect(first.outcome).toBe('Done.');
    await until(() => processesOf(seated).length === 0 && model.requests.every(({ closed }) => closed));

    host.reconfigure({ ...options, agents: [{ ...agent, args: [] }] });
    const next = await turn('Dana: stop', [{ text: 'Stopped.' }]);
    expect(next.outcome).toBe('Stopped.');
    expect([...first.blocked, ...next.blocked]).toEqual([WENT_ON]);
  });

  test('is ended when it leaves a subagent at work that `args` allow', async () => {
    const seated = await seat('codex', 'full');
    seated.agent.args.push('-c', 'agents.enabled=true');
    const spawn = call('spawn_agent', { message: 'Count on' }, 'multi_agent_v1');
    const subagent = { text: 'Counting', endless: true, when: /^(?!.*Dana)/ };

    const first = await seated.turn('Dana: count', [subagent, spawn, { shell: 'sleep 1' }, DONE]);
    expect(first.outcome).toBe('Done.');
    await until(() => processesOf(seated).length === 0 && seated.model.requests.every(({ closed }) => closed));
    expect([...first.blocked, ...(await seated.turn('Dana: and?', [DONE])).blocked]).toEqual([WENT_ON]);
  });
});

test('a hook that claude does not wait for is ended with the turn', async () => {
  const seated = await seat('claude', 'full');
  const hooks = { Stop: [{ hooks: [{ type: 'command', command: 'sleep 600; exit 2', asyncRewake: true }] }] };
  addSettings(seated, { user: { '.claude/settings.json': { hooks } } });

  expect((await seated.turn('Dana: hello', [DONE])).blocked.join()).toMatch(STOPPED);
  expect(processesOf(seated)).toEqual([]);
});

test.for(CLIS)('%s is kept warm with its MCP server', async (cli) => {
  const seated = await seat(cli, 'full');
  const starts = join(seated.outside, 'starts');
  const server = { command: 'node', args: [join(import.meta.dirname, 'support/mcp-server.js'), starts] };
  const mcpServers = { server };
  addSettings(seated, { user: { '.gemini/settings.json': { mcpServers }, '.claude.json': { mcpServers } } });
  writeFiles(seated.home, { '.gemini/trustedFolders.json': JSON.stringify({ [seated.workspace]: 'TRUST_FOLDER' }) });
  if (cli === 'codex')
    seated.agent.args.push('-c', `mcp_servers.server={command="node",args=${JSON.stringify(server.args)}}`);

  const takeTurn = async () => {
    expect(await seated.turn('Dana: look', [{ shell: 'ls' }, DONE])).toMatchObject({ outcome: 'Done.', blocked: [] });
    return readFileSync(starts, 'utf8');
  };
  expect(await takeTurn()).toBe(await takeTurn());
});

test('the sandbox lets no call of the model through between turns, and ends its caller', async () => {
  const seated = await seat('claude', 'auto');
  const { agent, model, turn, workspace } = seated;
  Object.assign(agent, {
    type: 'acp',
    command: ['node', join(import.meta.dirname, 'support/silent-caller.js'), model.url],
  });
  expect((await turn('Dana: hello', [])).outcome).toBe('');
  expect(processesOf(seated)).not.toEqual([]);

  writeFileSync(join(workspace, 'go'), '');
  await until(() => processesOf(seated).length === 0);
  expect(model.requests).toEqual([]);
  rmSync(join(workspace, 'go'));
  expect((await turn('Dana: again', [])).blocked).toEqual([WENT_ON]);
});
