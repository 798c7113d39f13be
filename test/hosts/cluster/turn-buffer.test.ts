import { expect, test } from 'vitest';
import { createMask } from '../../../src/base/secrets/mask.ts';
import { TurnBuffer } from '../../../src/hosts/cluster/turn-buffer.ts';
import { keyLines, pem } from '../../support/private-keys.ts';

/** A worker's turn that sends what it has after each piece. */
function stream() {
  const sent = [];
  let due: (() => void) | undefined;
  const clock = {
    after(_, work) {
      due = work;
      return () => (due = undefined);
    },
  };
  const post = { publish: (_bot, _from, events) => sent.push(...events), saveEnding() {} };
  const turn = new TurnBuffer({ ...post, clock, mask: createMask([{ A_SECRET: 'correct horse battery' }]) });
  return {
    turn,
    sent,
    say: (text: string, more = {}) => {
      turn.push({ type: 'text', text, ...more });
      due?.();
    },
    reply: () =>
      sent.reduce((all, event) => (event?.type === 'text' ? (event.replaces ? '' : all) + event.text : all), ''),
  };
}

test('no piece of a streamed key or passphrase leaves a worker, and the pieces add up to the masked reply', () => {
  const { turn, sent, say, reply } = stream();
  for (const piece of `Here:\n${pem()}\nand correct horse battery too.`.match(/[^]{1,7}/g)) say(piece);
  turn.push({ type: 'tool', title: 'ls' });
  for (const secret of [...keyLines(), 'horse']) expect(JSON.stringify(sent)).not.toContain(secret.slice(0, 12));
  expect(reply()).toBe('Here:\n[secret]\nand [secret] too.');
});

test('a stream that starts again replaces what was sent, also for a bot that was away', () => {
  const { turn, sent, say, reply } = stream();
  say('A first try ');
  say('The second ', { replaces: true });
  say('one. ');
  expect(reply()).toBe('The second one. ');
  sent.length = 0;
  turn.follow('bot', 0);
  expect(sent).toEqual([null, { type: 'text', text: 'The second ', replaces: true }, { type: 'text', text: 'one. ' }]);
});
