import fc from 'fast-check';
import { expect, test } from 'vitest';
import { claudeRequest } from '../../../src/agents/drivers/claude/tool-requests.ts';
import { createMask, maskedJson } from '../../../src/base/secrets/mask.ts';
import { colorsFor } from '../../../src/base/terminal.ts';
import { maskRequest } from '../../../src/hosts/cluster/mask-request.ts';
import { eventSchema } from '../../../src/hosts/cluster/protocol.ts';
import { render } from '../../../src/platforms/discord/outbound/render.ts';
import { splitForDiscord } from '../../../src/platforms/discord/outbound/split.ts';
import { renderings } from '../../../src/platforms/slack/outbound/render.ts';
import { renderBotMessage } from '../../../src/platforms/terminal/render.ts';
import { maskView } from '../../../src/rooms/outbox/mask-view.ts';
import { changesIn } from '../../../src/web/responses.ts';
import { place, TestRoom } from '../../router/test-room.ts';
import { BEGIN, END, keyLines, pem } from '../../support/private-keys.ts';

const RUNS = { seed: Number(process.env.SEED ?? 13), numRuns: Number(process.env.RUNS ?? 200) };
const mask = createMask([{ A_TOKEN: 'first-value-1', B_TOKEN: 'other-value-2', POSTGRES_PASSWORD: 'postgres' }]);

/** Each pair differs only inside a secret. Nothing around it can be taken for a part of it. */
const SECRETS = [
  [' first-value-1 ;', ' other-value-2 ;'],
  ...[
    (n) => ` ghp_${String(n).repeat(36)} ;`,
    (n) => ` x://app:pw${n}@db ;`,
    (n) => `;\n${pem(keyLines(n, 118))}\n;`,
  ].map((make) => [make(1), make(2)]),
];
const WORDS = [
  [BEGIN, END, '@@ -5 +5 @@', '\n', '\n', ' ', '# ', '# in /tmp\n'],
  ['ls', 'reboot', 'touch second', '/bin/sh', 'postgres', ';', '$(id)'],
  ['[secret]', '[secret⟨typed⟩]', '⟨space⟩', '```', '`', '\\', '\\n', '*', '&amp;', '&', '<@U1>'],
  ['\r', '\t', '\x1b', '\\x1b', 'é', 'e\u0301'],
  ['\u200b', '\u202e', '\u00a0', '\u2028', '\ufe0f', '\u{e0041}', '\ud800'],
].flat();

const piece = fc.oneof({ arbitrary: fc.constantFrom(...WORDS), weight: 5 }, fc.constantFrom(...SECRETS));
const pieces = fc.array(piece, { minLength: 1, maxLength: 8 });
const textOf = (all, variant = 0) => all.map((each) => (typeof each === 'string' ? each : each[variant])).join('');
const outsideSecrets = (all) => textOf(all.map((each) => (each === SECRETS[1] ? SECRETS[0] : each)));

/** Two texts, of which the second is the first with one small change. */
const pairs = fc
  .tuple(pieces, fc.nat(), fc.nat(1), fc.array(piece, { maxLength: 2 }))
  .map(([all, at, removed, added]) => [all, all.toSpliced(at % (all.length + 1), removed, ...added)]);

const tools = fc.constantFrom(
  (command) => claudeRequest('Bash', { command }, '/work'),
  (text) => claudeRequest('Bash', { command: 'ls', stdin: text }, '/work'),
  (content) => claudeRequest('Write', { file_path: '/etc/a', content }, '/work'),
  (text) => claudeRequest('Edit', { file_path: '/etc/a', old_string: 'old', new_string: text }, '/work'),
  (text) => claudeRequest('Tool', { text }, '/work'),
);

function throughWorker(request) {
  const event = { type: 'permission', id: '1', request: maskRequest(request, mask) };
  return eventSchema.parse(JSON.parse(maskedJson(event, mask))).request;
}
const routes = fc.constantFrom((request) => request, throughWorker);

/** What an eye gets of a text. */
const seen = (text: string) =>
  text
    .normalize()
    .toWellFormed()
    .replace(/[\p{Default_Ignorable_Code_Point}\p{Cf}]|[^\P{Cc}\n\t]/gu, '')
    .replace(/\p{Z}/gu, ' ')
    .replace(/[ \t]+$/gm, '')
    .trim();

function looks(request) {
  const table = new TestRoom({ topic: 'go' }).request(request);
  const view = maskView(table.posts.at(-1), mask);
  const [{ elements }] = renderings(view, place)[0].blocks;
  const [{ text, code }] = JSON.parse(maskedJson(changesIn(table.batches.at(-1)), mask));
  const drawn = {
    slack: elements.map((part) => seen(part.elements.map((each) => each.text).join(''))).join('\n'),
    discord: splitForDiscord(view)
      .map((part) => render(part).content)
      .join('\n'),
    terminal: renderBotMessage(view, [], colorsFor({ write() {} }, {})),
    api: `${text}\n${seen(code)}`,
  };
  return Object.entries(drawn).map(([where, shown]) => `${where}: ${seen(shown)}`);
}

test('two requests that differ outside a secret never look the same', () => {
  fc.assert(
    fc.property(pairs, tools, routes, ([one, other], tool, route) => {
      fc.pre(outsideSecrets(one) !== outsideSecrets(other));
      const [first, second] = [one, other].map((all) => looks(route(tool(textOf(all)))));
      expect(first.filter((look) => second.includes(look))).toEqual([]);
    }),
    RUNS,
  );
});

test('a request shows no secret, and says so exactly when it had one', () => {
  fc.assert(
    fc.property(pieces, tools, routes, (all, tool, route) => {
      for (const look of looks(route(tool(textOf(all))))) {
        expect(look).not.toMatch(/first-value|ghp_|pw1/);
        expect(look).not.toContain(keyLines(1)[1]);
        expect(look.includes('masked as')).toBe(all.some(Array.isArray));
      }
    }),
    RUNS,
  );
});

test('two requests share a grant only if they are the same, inside their secrets too', () => {
  fc.assert(
    fc.property(pairs, fc.nat(1), tools, routes, ([one, other], variant, tool, route) => {
      const granted = textOf(one);
      const table = new TestRoom({ topic: 'go' }).request(route(tool(granted))).click('Allow for this room');
      for (const [n, text] of [granted, textOf(one, 1), textOf(other, variant)].entries()) {
        const { requests } = table.request(route(tool(text)), `${n}`).state;
        expect(requests.some(({ id }) => id === `${n}`)).toBe(text !== granted);
      }
    }),
    RUNS,
  );
});

test('a space and a newline look different also where a request is cut into messages', () => {
  const request = (gap: string) =>
    claudeRequest('Bash', { command: `${'a'.repeat(1500)}${gap}${'b'.repeat(900)}` }, '/');
  const [spaced, broken] = [' ', '\n'].map((gap) => looks(request(gap)));
  expect(spaced.filter((look) => broken.includes(look))).toEqual([]);
});
