import { randomUUID } from 'node:crypto';
import { execa } from 'execa';
import { test } from 'vitest';
import { cliEnvironment } from '../../test/clis/support/home.ts';
import { CLIS, startMockModel } from '../../test/clis/support/mock-model.ts';
import { tempFolder } from '../../test/support/folders.ts';
import { setUp } from '../support/bot.ts';
import { figure, now, times } from '../support/figures.ts';
import { answered, QUESTION } from '../support/rooms.ts';

const ROUNDS = 10;

/** One turn of each CLI as a command of its own, in the session of the turn before. */
const ONE_SHOT = {
  claude: (first: boolean, session: string) => ['-p', first ? '--session-id' : '--resume', session],
  codex: (first: boolean) => ['exec', '--skip-git-repo-check', ...(first ? [] : ['resume', '--last']), '-'],
  gemini: (first: boolean) => ['--skip-trust', ...(first ? [] : ['--resume', 'latest'])],
};

test('30 turns of real Claude Code, Codex and Gemini', async (t) => {
  const model = await startMockModel();
  t.onTestFinished(() => model.close());
  const reply = (cli: string, round: number) => `Finding ${round + 1} of ${cli}.`;
  const script = () => {
    for (const cli of CLIS) model.script(cli, ...times(ROUNDS, (round) => ({ text: reply(cli, round) })));
    return cliEnvironment(tempFolder(), model.url);
  };
  const expected = times(ROUNDS, (round) => CLIS.map((cli) => reply(cli, round))).flat();

  const [options, session] = [{ env: script(), extendEnv: false, cwd: tempFolder(), input: QUESTION }, randomUUID()];
  const printed = [];
  let began = now();
  for (let round = 0; round < ROUNDS; round++) {
    for (const cli of CLIS)
      printed.push((await execa(cli, ONE_SHOT[cli](round === 0, session), options)).stdout.trim());
  }
  const cold = (now() - began) / 1000;
  t.expect(printed).toEqual(expected);

  const config = {
    agents: { claude: {}, codex: {}, gemini: {} },
    sandbox: {},
    room: { rounds: ROUNDS, max_turns: 100 },
  };
  const { api, start } = await setUp(t, { config, env: script() });
  began = now();
  await start();
  const room = await answered(api, api.open({ text: QUESTION }));
  const warm = (now() - began) / 1000;
  t.expect((await api.room(room)).messages.map(({ text }) => text)).toEqual([QUESTION, ...expected]);

  figure(t, 'Starting a CLI for each turn', cold, 's');
  figure(t, "In a room, from the bot's own start", warm, 's');
  figure(t, 'Faster by', cold / warm, 'times', { atLeast: 5 });
});
