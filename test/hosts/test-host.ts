import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import type { TestContext } from 'vitest';
import { openLocalHost } from '../../src/hosts/local/local-host.ts';
import { TestClock } from '../support/clock.ts';
import { installFakeClis, type Step } from '../support/fake-clis.ts';
import { tempFolder } from '../support/folders.ts';
import { streamedText } from '../support/streamed-text.ts';
import { until } from '../support/wait.ts';

export const KEPT_ALIVE = ['claude', 'codex', 'gemini', 'acp'];
export const ALL_TYPES = [...KEPT_ALIVE, 'exec'];
export const TIMEOUT_MS = 300_000;
const SILENT = pino({ level: 'silent' });

/** What a host or a probe needs to run one fake, named `ada`. */
export function setting(type: string, { env = {}, agent = {} as Record<string, unknown>, log = SILENT } = {}) {
  const folder = tempFolder();
  const fakes = installFakeClis(folder);
  const command = type === 'acp' || type === 'exec' ? [`fake-${type}`] : undefined;
  const own = { FAKE_NAME: 'ada', ...(agent.env as object) };
  return {
    folder,
    fakes,
    agent: { name: 'ada', type, command, access: 'ask' as const, args: [], timeoutMs: TIMEOUT_MS, ...agent, env: own },
    env: { PATH: fakes.path, HOME: join(folder, 'user'), ...env },
    home: join(folder, 'home'),
    ownFiles: [],
    workspaces: [],
    // The fakes keep their records outside the workspace.
    sandbox: false as const,
    clock: new TestClock(),
    log,
  };
}

/** A real host with that fake as its agent. */
export async function bench(context: TestContext, type: string, { limits = {}, ...rest } = {}) {
  const { folder, fakes, agent, ...common } = setting(type, rest);
  const { clock } = common;
  const workspace = join(folder, 'shop');
  mkdirSync(workspace);
  const options = {
    ...common,
    probe: fakes.probe,
    agents: [agent],
    workspaces: [{ name: 'shop', path: workspace }],
    limits: { turns: 8, processes: 16, ...limits },
  };
  const host = await openLocalHost(options);
  context.onTestFinished(() => host.close());
  const seat = { room: 'r1', seat: 'ada', agent: 'ada', workspace: 'shop', access: agent.access };

  /** `allow` answers every request; without it they stay open. */
  function start(steps: Step | Step[], { allow, ...overrides }: Record<string, unknown> = {}) {
    fakes.script('ada', steps);
    const request = { id: randomUUID(), prompt: 'Dana: hello', ...seat, ...overrides };
    const events = [];
    host.start(request, (event) => {
      events.push(event);
      if (event.type === 'permission' && typeof allow === 'boolean')
        host.answer(request.id, event.id, allow, 'Dana said no.');
    });
    const all = (kind: string) => events.filter((event) => event.type === kind);
    const streamed = () => streamedText(all('text'));
    return {
      id: request.id,
      request,
      events,
      all,
      streamed,
      said: (text: string) => until(() => streamed().includes(text)),
      async result() {
        const { text, failure } = await until(() => all('finished')[0] ?? all('failed')[0]);
        const requests = all('permission').map((event) => event.request);
        return { text, failure, requests, session: all('session')[0]?.id, usage: all('usage').at(-1)?.usage };
      },
    };
  }

  const turn = (steps: Step | Step[], overrides = {}) => start(steps, overrides).result();
  return { host, options, fakes, clock, folder, workspace, seat, start, turn };
}
