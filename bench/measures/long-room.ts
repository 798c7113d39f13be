import { test } from 'vitest';
import { SHELL_AGENT } from '../support/agents.ts';
import { startBot } from '../support/bot.ts';
import { figure, median, now } from '../support/figures.ts';
import { answered, QUESTION } from '../support/rooms.ts';

const SHORT_ROOMS = 8;
const EXCHANGES = 20;

test('a room of 10,000 messages', async (t) => {
  const { api, start, stop } = await startBot(t, { config: { agents: { ada: SHELL_AGENT } } });
  const timed = async (request) => {
    const began = now();
    await answered(api, request());
    return now() - began;
  };
  const ask = (id: string) => timed(() => api.post(id, { text: QUESTION }));

  /** One message in twenty is a question and one its reply. The rest are asides, which the agent reads with them. */
  async function fill(messages: number) {
    const id = await answered(api, api.open({ text: QUESTION }));
    for (let said = 2; said < messages; said += 20) {
      for (let aside = 0; aside < 18; aside++) await api.post(id, { text: `// ${QUESTION}` });
      await ask(id);
    }
    return id;
  }

  const long = await fill(10_000);
  const [inShort, inLong] = [[], []];
  for (let room = 0; room < SHORT_ROOMS; room++) {
    const short = await fill(80);
    for (let exchange = 0; exchange < EXCHANGES; exchange++) {
      inShort.push(await ask(short));
      inLong.push(await ask(long));
    }
  }
  figure(t, 'A message and its reply in a room of 100, median', median(inShort), 'ms');
  figure(t, 'In the room of 10,000', median(inLong), 'ms');
  figure(t, '  against the short room', median(inLong) / median(inShort), 'times', { atMost: 1.2 });

  t.expect((await api.post(long, { text: '// Enough.' })).message).toBeGreaterThan(10_000);
  await api.command(long, 'end');
  await stop();
  await start();
  // The control API loads at its first request.
  await api.status();
  figure(t, 'Reopening it after a restart', await timed(() => api.command(long, 'resume')), 'ms', { under: 200 });
});
