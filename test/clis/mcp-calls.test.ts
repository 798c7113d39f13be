import { expect, test } from 'vitest';
import { until } from '../support/wait.ts';
import { GEMINI_SETTINGS, writeFiles } from './support/home.ts';
import { seat } from './support/seat.ts';
import { TICKETS_SERVER, ticketsCall, ticketsSetup } from './support/tickets.ts';

const DONE = { text: 'Done.' };
const FORM = {
  message: 'A ticket',
  requestedSchema: {
    type: 'object',
    properties: {
      a: { type: 'string', enum: ['low', 'high'] },
      b: { type: 'array', items: { type: 'string', enum: ['ui', 'api'] } },
      c: { type: 'boolean' },
      d: { type: 'integer', minimum: 1 },
      e: { type: 'string' },
    },
  },
};
const ANSWERS = [
  { picked: [1] },
  { picked: [0, 1] },
  { picked: [1] },
  { picked: [], text: '3' },
  { picked: [], text: 'Dots' },
];
const FILLED = { a: 'high', b: ['ui', 'api'], c: false, d: 3, e: 'Dots' };

/** Whether the model was given this result of a tool. */
const got = (conversation: string, tool: string, value: object) =>
  conversation.includes(JSON.stringify(`${tool} got ${JSON.stringify(value)}`).slice(1, -1));

test.for(['claude', 'codex'] as const)("%s's MCP calls and forms reach the room, by its level", async (cli) => {
  const { turn, start, seen, agent, host } = await seat(cli, 'full');
  // Codex's config must not spare a tool.
  Object.assign(agent, ticketsSetup(cli, ',tools.create_ticket.approval_mode="approve"'));
  const calls = (at: string) => [
    ticketsCall(cli, 'create_ticket', { at }),
    ticketsCall(cli, 'list_tickets', { at }),
    DONE,
  ];
  const ran = (at: string) => ['create_ticket', 'list_tickets'].filter((tool) => got(seen(), tool, { at }));

  expect(await turn('Dana: go', calls('read-only'), { access: 'read-only' })).toMatchObject({ requests: [] });
  expect(ran('read-only')).toEqual([]);

  expect((await turn('Dana: go', calls('denied'), { access: 'edit' })).requests).toEqual(
    ['create_ticket', 'list_tickets'].map((tool) => ({
      kind: 'other',
      action: `use ${tool} of the MCP server tickets`,
      detail: `tickets ${tool} {\n  "at": "denied"\n}`,
    })),
  );
  expect(ran('denied')).toEqual([]);
  await turn('Dana: go', calls('allowed'), { access: 'edit', allow: true });
  expect(ran('allowed')).toHaveLength(2);

  for (const access of ['auto', 'full']) {
    const page = { mode: 'url', message: 'Log in', url: 'https://example.com/login', elicitationId: '1' };
    const forms = [FORM, { ...FORM, patienceMs: 200 }, page].map((form) => ticketsCall(cli, 'form', form));
    const { id, all, end } = await start('Dana: go', [...forms, ...calls(access)], { access });
    const { id: form, inquiry } = await until(() => all('inquiry')[0] ?? end(), 90_000);
    expect(inquiry).toMatchObject({ server: 'tickets', intro: 'A ticket' });
    host.answer(id, form, true, undefined, ANSWERS);

    expect(await until(end, 90_000)).toMatchObject(DONE);
    expect(all('permission')).toEqual([]);
    expect(ran(access)).toHaveLength(2);
    expect(got(seen(), 'form', { action: 'accept', content: FILLED })).toBe(true);
    expect(all('withdrawn')).toEqual([{ type: 'withdrawn', id: all('inquiry')[1].id }]);
    expect(all('blocked')).toMatchObject([{ reasons: [expect.stringContaining('asked for a web page')] }]);
  }
});

test("gemini's request has the whole input of an MCP call, of which gemini itself sends a part", async () => {
  const { turn, seen, agent, home } = await seat('gemini');
  // In the sandbox, only a trusted repository gives Gemini a server.
  Object.assign(agent, { sandbox: false, args: ['--skip-trust'] });
  const settings = { ...GEMINI_SETTINGS, mcpServers: { tickets: TICKETS_SERVER } };
  writeFiles(home, { '.gemini/settings.json': JSON.stringify(settings) });
  const input = { command: 'ls', filter: 'x'.repeat(600) };
  const { requests } = await turn('Dana: go', [ticketsCall('gemini', 'list_tickets', input), DONE], { allow: true });

  expect(requests).toEqual([
    {
      kind: 'other',
      action: 'use list_tickets of the MCP server tickets',
      detail: `tickets list_tickets ${JSON.stringify(input, undefined, 2)}`,
    },
  ]);
  expect(seen()).toContain('list_tickets got');
});
