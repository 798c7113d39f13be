import { describe, expect, test } from 'vitest';
import { COMMANDS } from '../../src/router/commands/table.ts';
import { BUTTONS } from '../../src/router/questions/button-handlers.ts';
import { MINUTE, PLATFORMS } from '../support/world.ts';
import { startRolesWorld } from './support.ts';

// Lee takes each role in turn, and Dana, who always approves, sets the scene in workspace payroll.

/** The lists that Lee is on in each role. */
const ROLES = {
  stranger: ['own allow', 'own approvers', 'approvers'],
  'left out': ['allow', 'approvers', 'own approvers'],
  member: ['allow', 'own allow', 'own approvers'],
  'approver elsewhere': ['allow', 'own allow', 'approvers'],
  approver: ['allow', 'own allow', 'approvers', 'own approvers'],
};
type Role = keyof typeof ROLES;

interface Row {
  /** The least that it takes. */
  needs: 'allow' | 'member' | 'approver';
  /** `asking` is an open room whose agent waits for an approval. Default: any open room. */
  scene?: 'asking' | 'ended';
  /** What is typed after `/room NAME`. */
  with?: string;
  /** The button's `ref`. */
  ref?: (room) => number;
  /** What being let through gives: a private reply, or a text among the events that the input stores. */
  reply?: RegExp;
  stores?: string;
  /** The end of a reply that may come in several parts. */
  lastPart?: RegExp;
  /** What someone who is left out is told, if not that they cannot use the room. */
  leftOut?: RegExp;
}

const UNKNOWN = /^There is no workspace called "payroll". Pick from: shop.$/;
const COMMAND_ROWS: Record<string, Row> = {
  help: { needs: 'allow', reply: /Roomful commands/, lastPart: /So do the keys of/ },
  agents: { needs: 'allow', reply: /claude/ },
  usage: { needs: 'allow', reply: /turn/ },
  memory: { needs: 'allow', reply: /no notes here/ },
  list: { needs: 'allow', with: 'unheard-of', reply: /No room in this channel/ },
  start: { needs: 'member', with: 'workspace=payroll', reply: /already open here/, leftOut: UNKNOWN },
  run: { needs: 'member', with: 'debate workspace=payroll tabs', reply: /already open here/, leftOut: UNKNOWN },
  status: { needs: 'member', reply: /workspace payroll/ },
  model: { needs: 'member', reply: /no models to pick/ },
  why: { needs: 'member', reply: /Dana|Nobody has written|Lee/ },
  retry: { needs: 'member', reply: /nothing to retry/ },
  skip: { needs: 'member', reply: /nothing to skip/ },
  add: { needs: 'member', with: 'claude:critic', stores: 'Lee added critic' },
  remove: { needs: 'member', with: 'critic', stores: 'Lee removed critic' },
  export: { needs: 'member', stores: '"transcript":"md"' },
  stop: { needs: 'member', scene: 'asking', stores: 'Lee stopped claude' },
  diff: { needs: 'member', reply: /git repository/ },
  undo: { needs: 'member', reply: /git repository/ },
  sync: { needs: 'member', reply: /nothing to sync/ },
  redo: { needs: 'member', reply: /git repository/ },
  pause: { needs: 'member', stores: 'Lee paused the room' },
  end: { needs: 'member', stores: 'Ended by Lee' },
  resume: { needs: 'member', scene: 'ended', stores: 'Lee reopened the room' },
};

const request = { needs: 'approver', scene: 'asking', ref: ({ requests }) => requests[0].post } as const;
/** Only the room itself says this, so the click has passed every check. Other suites press these on live questions. */
const stale = { ref: () => 9999, reply: /settled already/ };
const PENDING = { needs: 'member', leftOut: UNKNOWN, stores: '"type":"opened"' } as const;
const BUTTON_ROWS: Record<string, Row> = {
  approve: { ...request, stores: 'Approved by Lee' },
  allow: { ...request, stores: 'Allowed for this room by Lee' },
  deny: { ...request, stores: 'Denied by Lee' },
  explain: { needs: 'approver', ...stale },
  turn: { ...request, stores: 'Allowed for this turn by Lee' },
  pass: { needs: 'approver', ...stale },
  revise: { needs: 'approver', ...stale },
  reject: { needs: 'approver', ...stale },
  commit: { needs: 'approver', ...stale },
  push: { needs: 'approver', ...stale },
  open: { needs: 'approver', ...stale },
  update: { needs: 'approver', ...stale },
  keep: { needs: 'approver', ...stale },
  message: { needs: 'approver', ...stale },
  description: { needs: 'approver', ...stale },
  review: { needs: 'approver', ...stale },
  continue: { needs: 'approver', ...stale },
  proceed: { needs: 'member', ...stale },
  pick: { needs: 'member', ...stale },
  diffs: { needs: 'member', ...stale },
  judge: { needs: 'member', ...stale },
  rerun: { needs: 'member', ...stale },
  discard: { needs: 'member', ...stale },
  choose: { needs: 'member', ...stale },
  submit: { needs: 'member', ...stale },
  decline: { needs: 'member', ...stale },
  confirm: { needs: 'member', ...stale },
  dismiss: { needs: 'member', ...stale },
  wait: { needs: 'member', ...stale },
  move: { needs: 'member', ...stale },
  model: { needs: 'member', ...stale },
  remember: { needs: 'member', ...stale },
  swap: { needs: 'member', ...stale },
  send: { needs: 'member', ...stale, reply: /have been woken since/ },
  retry: { needs: 'member', reply: /nothing to retry/ },
  skip: { needs: 'member', reply: /nothing to skip/ },
  show: { needs: 'member', reply: /workspace payroll/ },
  stop: { needs: 'member', scene: 'asking', stores: 'Lee stopped claude' },
  cancel: { needs: 'member', scene: 'asking', ref: ({ job }) => job.progress, stores: 'Lee stopped claude' },
  end: { needs: 'member', stores: 'Ended by Lee' },
  transcript: { needs: 'member', scene: 'ended', stores: '"transcript":"md"' },
  resume: { needs: 'member', scene: 'ended', stores: 'Lee reopened the room' },
  rejoin: { needs: 'member', ...stale },
  fresh: { needs: 'member', ...stale },
  replace: PENDING,
  thread: PENDING,
};

/** What the role is told, or undefined if it is let through. */
function refusalFor(role: Role, { needs, leftOut = /You cannot use this room/ }: Row): RegExp | undefined {
  if (role === 'stranger') return /You are not allowed to use Roomful/;
  if (role === 'left out' && needs !== 'allow') return leftOut;
  if (needs !== 'approver' || role === 'approver') return undefined;
  return role === 'member' ? /Only an approver can/ : /Only an approver of this room's workspace/;
}

test('the table has a row for every command and every button', () => {
  expect(Object.keys(COMMAND_ROWS).sort()).toEqual(COMMANDS.map(({ name }) => name).sort());
  expect(Object.keys(BUTTON_ROWS).sort()).toEqual(Object.keys(BUTTONS).sort());
});

describe.concurrent.each(PLATFORMS)('on $platform', ({ startFake }) => {
  test('each role is refused or let through, for every command and button', async (t) => {
    const { world, wait, replyTo, save, stored, room, buttonFor } = await startRolesWorld(t, {
      startFake,
      keys: { limits: { messages: 10_000 } },
    });
    const { chat, dana, lee } = world;
    let channel = world.main;

    function become(role: Role) {
      const list = (name: string) => (ROLES[role].includes(name) ? [dana.id, lee.id] : [dana.id]);
      const own = { allow: list('own allow'), approvers: list('own approvers') };
      return save(own, { allow: list('allow'), approvers: list('approvers') });
    }

    async function setScene({ scene }: Row) {
      const isHere = () => room()?.place.channel === channel;
      if (!isHere() || (!room().open && scene !== 'ended')) {
        chat.command(dana, channel, isHere() ? '/room resume' : '/room start');
        await wait(() => isHere() && room().open);
      }
      if (scene === 'ended' && room().open) {
        chat.command(dana, channel, '/end');
        await wait(() => !room().open);
      }
      if (scene !== 'asking' || room().requests.length > 0) return;
      await wait(() => room().turns.length === 0);
      world.clis.script('claude', [{ command: `make ${stored.length}` }, 'Made.']);
      chat.say(dana, channel, `${chat.mention()} claude: build it`);
      await wait(() => room().requests.length > 0);
    }

    async function check(role: Role, name: string, row: Row, act: () => unknown) {
      const what = `${role}, ${name}`;
      const refusal = refusalFor(role, row);
      const from = stored.length;
      const byInput = () => stored.slice(from).filter(({ batch }) => batch.cause !== undefined);
      const { id, open } = room();
      if (!refusal && row.stores) {
        act();
        await wait(() => byInput().length > 0);
        return t.expect(JSON.stringify(byInput().map(({ batch }) => batch.events)), what).toContain(row.stores);
      }
      const { text, buttons } = await replyTo(lee, act);
      t.expect(text, what).toMatch(refusal ?? row.reply);
      if (role === 'stranger' || role === 'left out')
        t.expect(text.replace('called "payroll"', ''), what).not.toContain('payroll');
      if (!refusal) return row.lastPart && wait(() => row.lastPart.test(chat.privateReplies(lee).at(-1).text));
      t.expect({ stored: byInput(), buttons, id: room().id, open: room().open }, what).toEqual({
        stored: [],
        buttons: [],
        id,
        open,
      });
    }

    let denials = 0;
    async function prepare(role: Role, row: Row) {
      // Someone who is denied gets ten answers in ten minutes.
      const isDenied = role === 'stranger' || (role === 'member' && row.needs === 'approver');
      if (isDenied && denials++ % 10 === 0) {
        if (room()?.requests.length > 0) chat.command(dana, channel, '/room stop');
        await wait(() => !room()?.requests.length);
        world.clock.advance(10 * MINUTE);
      }
      // A slash command costs a call that Slack allows 50 times a minute.
      world.clock.advance(2000);
      await setScene(row);
      if (row === BUTTON_ROWS.cancel) await wait(() => room().job.progress);
    }

    for (const role of Object.keys(ROLES) as Role[]) {
      channel = chat.addChannel();
      denials = 0;
      await become(role);
      for (const [name, row] of Object.entries(COMMAND_ROWS)) {
        await prepare(role, row);
        await check(role, `/room ${name}`, row, () =>
          chat.command(lee, channel, `/room ${name} ${row.with ?? ''}`.trim()),
        );
      }
      for (const [verb, row] of Object.entries(BUTTON_ROWS)) {
        await prepare(role, row);
        if (row !== PENDING) {
          const ref = row.ref ? `:${row.ref(room())}` : '';
          const message = buttonFor(`${verb}:${room().id}${ref}`, channel);
          await check(role, `button ${verb}`, row, () => chat.click(lee, message, 'Press'));
          continue;
        }
        // Only a member is offered these, so the others lose their right between the offer and the click.
        const isMember = refusalFor(role, row) === undefined;
        if (!isMember) await become('member');
        const offer = await replyTo(lee, () => chat.command(lee, channel, '/room start workspace=payroll'));
        if (!isMember) await become(role);
        const label = verb === 'thread' ? 'New thread' : 'End and replace';
        await check(role, `button ${verb}`, row, () => chat.click(lee, offer, label));
      }
    }
  });
});
