import { randomUUID } from 'node:crypto';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { systemClock } from '../../../src/base/clock.ts';
import { openLocalHost } from '../../../src/hosts/local/local-host.ts';
import type { Access } from '../../../src/router/model/agent.ts';
import { tempFolder } from '../../support/folders.ts';
import { streamedText } from '../../support/streamed-text.ts';
import { until } from '../../support/wait.ts';
import type { Step } from './apis/api.ts';
import { cliEnvironment } from './home.ts';
import { type Cli, startMockModel } from './mock-model.ts';
import { MODELS, otherEnvironment } from './other-homes.ts';

/** A real CLI seated in a room of a real host, with a model, a HOME and a workspace of its own. It starts on its first turn. */
export async function seat(cli: Cli, access: Access = 'ask', variables = {}, context = { onTestFinished }) {
  const model = await startMockModel();
  const [home, workspace, outside] = [tempFolder(), tempFolder(), tempFolder()];
  const env = {
    ...(MODELS[cli] ? otherEnvironment(cli, home, model.url) : cliEnvironment(home, model.url)),
    ...variables,
  };
  const agent = { name: cli, type: cli, model: MODELS[cli], access, args: [], env: {}, timeoutMs: 60_000 };
  const options = {
    agents: [agent],
    workspaces: [{ name: 'work', path: workspace }],
    limits: { turns: 1, processes: 1 },
    home: tempFolder(),
    ownFiles: [],
    env,
    clock: systemClock,
    log: pino({ level: 'silent' }),
  };
  const host = await openLocalHost(options);
  context.onTestFinished(async () => {
    await host.close();
    await model.close();
  });
  let session: string;

  /** Starts a turn in the seat's session. `allow` answers every permission request; without it they stay open. */
  async function start(prompt: string, steps: Step[], { allow, ...overrides }: Record<string, unknown> = {}) {
    model.script(cli, ...steps);
    const id = randomUUID();
    const events = [];
    await host.reserve(id);
    const request = { id, prompt, room: 'room', seat: cli, agent: cli, workspace: 'work', access, session };
    host.start({ ...request, ...overrides }, (event) => {
      events.push(event);
      if (event.type === 'session') session = event.id;
      if (event.type === 'permission' && allow !== undefined) host.answer(id, event.id, allow, 'Dana said no.');
    });
    const all = (type: string) => events.filter((event) => event.type === type);
    return { id, all, end: () => all('finished')[0] ?? all('failed')[0] };
  }

  /** Runs a turn to its end, denying every request unless told otherwise. */
  async function turn(prompt: string, steps: Step[], options = {}) {
    const { all, end } = await start(prompt, steps, { allow: false, ...options });
    const { text, failure } = await until(end, 90_000);
    return {
      /** The reply, or the failure, so that a wrong result shows its cause. */
      outcome: text ?? failure,
      /** What the room keeps of a turn that fails. */
      streamed: streamedText(all('text')),
      pieces: all('text').map((event) => event.text),
      tools: all('tool').map((event) => event.title),
      requests: all('permission').map((event) => event.request),
      blocked: all('blocked').flatMap((event) => event.reasons),
      usage: all('usage').at(-1)?.usage,
    };
  }

  /** The conversation as the model last saw it. */
  const seen = () => model.turns(cli).at(-1).conversation;
  return { host, options, model, agent, env, home, workspace, outside, start, turn, seen };
}
