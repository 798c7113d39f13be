import { tempFolder } from '../../support/folders.ts';
import { until } from '../../support/wait.ts';
import { startWorld } from '../../support/world.ts';
import { cliEnvironment } from './home.ts';
import { type Cli, startMockModel } from './mock-model.ts';

/**
 * The built program on the fake Slack, with real Claude Code, Codex and Gemini on one mock model.
 * It is a `startWorld` whose agents are scripted through `model`, so `clis` and `prompt` have nothing to show.
 */
export async function startRealWorld(context, config: object = {}, env = {}) {
  const model = await startMockModel();
  context.onTestFinished(() => model.close());
  const world = await startWorld(context, {
    program: true,
    env: { ...cliEnvironment(tempFolder(), model.url), ...env },
    config: { agents: { claude: {}, codex: {}, gemini: {} }, sandbox: {}, ...config },
  });
  /** The conversation as the CLI's model last saw it. */
  const seen = (cli: Cli) => model.turns(cli).at(-1).conversation;
  /** Waits for a finished reply, where `post` would also match the progress message. Gemini is slow to start. */
  const reply = (text: string) => until(() => world.replies().find((post) => post.text.includes(text)), 90_000);
  return { ...world, model, seen, reply };
}
