import { mkdirSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join } from 'node:path';
import { test } from 'vitest';
import { MENDED, makeRepository } from '../../test/support/repository.ts';
import { startBot } from '../support/bot.ts';
import { figure, median, now, times } from '../support/figures.ts';

const FILES = 1000;
const ROUNDS = 3;
const TURN_SECONDS = 15;
const SEATS = ['ada', 'ben', 'cyd', 'dot'];
/** Stands for an install: a wait for a registry, and then as many ignored files as the repository has. */
const SETUP = 'sleep 2 && cp -r src node_modules';
/** All take equally long, so that their checkpoints and checks meet. */
const AGENT = {
  type: 'exec',
  access: 'auto',
  command: ['/bin/sh', '-c', `sleep ${TURN_SECONDS}; echo '${MENDED.trim()}' > add.js; echo 'Mended. [DONE]'`],
};

/** Its test loads every module. */
function largeRepository() {
  const shop = makeRepository();
  const names = times(FILES, (n) => `src/${n % 40}/${n}.js`);
  for (const name of names) {
    mkdirSync(join(shop.path, name, '..'), { recursive: true });
    shop.write(name, times(100, (line) => `exports.f${line} = () => '${name} ${line}';\n`).join(''));
  }
  shop.write('test.js', names.map((name) => `require('./${name}');\n`).join('') + shop.read('test.js'));
  shop.write('.gitignore', 'node_modules/\n');
  shop.git('add', '-A');
  shop.git('commit', '-qm', 'Add modules');
  shop.git('gc', '-q');
  return shop;
}

test('a race of four against one of its attempts alone', async (t) => {
  const load = loadavg()[0];
  const shop = largeRepository();
  const { api } = await startBot(t, {
    config: {
      sandbox: {},
      agents: Object.fromEntries(SEATS.map((name) => [name, AGENT])),
      workspaces: {
        shop: { path: shop.path, worktree: true, setup: SETUP, check: `${process.execPath} test.js` },
      },
    },
    env: { PATH: '/usr/bin:/bin' },
  });

  /** The seconds from the request until `isDone`. What follows, a judge or a commit's text, is stopped. */
  async function timeOf(choices: object, isDone: (room) => boolean) {
    const began = now();
    const { room, answer } = await api.open({ text: 'Fix the sum', choices: { workspace: 'shop', ...choices } });
    if (!room) throw new Error(`The request was refused: ${answer?.text}`);
    let seconds;
    for await (const { event, data } of api.follow({ room: room.id, after: room.n })) {
      if (event !== 'room') continue;
      if (seconds === undefined && isDone(data)) {
        seconds = (now() - began) / 1000;
        await api.command(room.id, 'stop');
      }
      if (data.status === 'working') continue;
      if (seconds === undefined) throw new Error(`The room came to rest too soon: ${data.card.text}`);
      return seconds;
    }
  }

  const allPassed = ({ race }) => race?.attempts.filter(({ result }) => result === 'passed').length === SEATS.length;
  const [alone, raced]: number[][] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    alone.push(await timeOf({ agents: ['ada'] }, ({ check }) => check?.passed === true));
    raced.push(await timeOf({ attempts: SEATS.length }, allPassed));
  }
  figure(t, `One job with a turn of ${TURN_SECONDS} s, to its check's result, median`, median(alone), 's');
  figure(t, "A race of four, to its last attempt's result, median", median(raced), 's');
  figure(t, 'The race takes', median(raced) / median(alone), 'times', { atMost: 1.2 });
  figure(t, 'The race adds', median(raced) - median(alone), 's');
  figure(t, 'Load before the measure', load, '');
});
