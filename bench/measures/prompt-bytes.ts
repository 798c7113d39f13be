import { test } from 'vitest';
import { startAgents } from '../support/agents.ts';
import { startBot } from '../support/bot.ts';
import { figure } from '../support/figures.ts';
import { QUESTION } from '../support/rooms.ts';

const TURNS = 100;

test('prompt bytes over 100 turns of two agents', async (t) => {
  const agents = await startAgents(t, { ada: { next: 'bob' }, bob: { next: 'ada', turns: TURNS / 2 - 1 } });
  const { api } = await startBot(t, { config: { agents: agents.config, room: { max_turns: TURNS } } });
  await api.open({ text: QUESTION });
  await agents.finished(TURNS);
  const turns = agents.turns.toSorted((a, b) => a.began - b.began);

  const bytes = (texts: string[]) => Buffer.byteLength(texts.join(''));
  const sent = bytes(turns.map(({ prompt }) => prompt));
  const resent = bytes(turns.flatMap((_, index) => [QUESTION, ...turns.slice(0, index).map(({ reply }) => reply)]));
  const readers = ({ name, n }) =>
    turns.flatMap((turn) => turn.prompt.split(`Reply ${n} of ${name}.`).slice(1).fill(turn.name));
  // The last reply has no turn after it.
  const astray = turns.slice(0, -1).filter((turn) => readers(turn).join() !== (turn.name === 'ada' ? 'bob' : 'ada'));
  figure(t, 'Sent', sent / 1000, 'kB');
  figure(t, 'Resending the bare transcript each turn', resent / 1000, 'kB');
  figure(t, 'Share', (100 * sent) / resent, '%', { atMost: 5 });
  figure(t, 'Replies that did not reach the other agent exactly once', astray.length, '', { atMost: 0 });
});
