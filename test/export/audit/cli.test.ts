import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, test } from 'vitest';
import { NOTHING_SPENT } from '../../../src/router/model/usage.ts';
import { openStore } from '../../../src/store/open.ts';
import { dana, lee } from '../../router/test-room.ts';
import { TestWorkspaceRoom } from '../../router/test-workspace-room.ts';
import { database } from '../../store/database.ts';
import { Machine } from '../../support/program.ts';
import { command } from './support.ts';

const DAY = 86_400_000;
const SAM = { id: '123456789012345678', name: '=cmd\x1b[2J' };
let machine: Machine;
const audit = (...args: string[]) => machine.run(['audit', ...args]);
const report = async (...args: string[]) => JSON.parse((await audit(...args, '--format', 'json')).stdout);
const approved = (room, detail: string, by) => room.request(command(detail), detail).click('Approve', undefined, by);

beforeAll(async () => {
  machine = new Machine({ env: { API_KEY: 'hunter2-secret' } });
  const [first, second] = [1, 2].map(() => new TestWorkspaceRoom({ topic: 'go' }));
  approved(approved(first, 'one', lee).wait(2 * DAY), 'three hunter2-secret', dana);
  approved(second.wait(DAY), '-two\n\x1b[1Aagain', SAM);
  const store = await openStore(machine.home);
  for (const [id, { batches }] of Object.entries({ erased: first, first, second, damaged: first, going: first })) {
    const log = store.log(id);
    await store.list.add(id);
    for (const batch of batches) await log.append(batch);
    if (id === 'erased' || id === 'going') await log.markRemoved(undefined);
  }
  await store.erase(1, 'erased', new AbortController().signal);
  await store.usage.setDays([]);
  await store.usage.write('2027-01-15', [{ ...NOTHING_SPENT, room: 'erased', turn: 1, person: dana }]);
  await store.close();
  database(machine.home).set('log/damaged/000000002', '{"value":');
});

describe.concurrent('roomful audit', () => {
  test('prints all rooms in time order, whole and harmless, and names what is left out', async ({ expect }) => {
    const { code, stdout, stderr } = await audit();
    expect(stdout.split('\n').map((line) => line.replace(/(?<=\S) {2,}/g, ' | '))).toEqual([
      'TIME (UTC) | ROOM | PLACE | WORKSPACE | KIND | OUTCOME | ASKED BY | ANSWERED BY | WHAT',
      '2027-01-15 08:00:00 | first | test/C1 | shop | request | approved | Dana (U1) | Lee Park (U2) | claude: run a command',
      '    | one',
      '2027-01-16 08:00:00 | second | test/C1 | shop | request | approved | Dana (U1) | =cmd\\x1b[2J (123456789012345678) | claude: run a command',
      '    | -two',
      '    | ⟨U+001B⟩[1Aagain',
      '2027-01-17 08:00:00 | first | test/C1 | shop | request | approved | Dana (U1) | Dana (U1) | claude: run a command',
      '    | three [secret]',
      '',
    ]);
    expect([code, ...stderr.trimEnd().split('\n')]).toEqual([
      0,
      'Left out: room damaged, which cannot be read (record 2 of its log is damaged).',
      'Left out: 2 rooms that `retention` has removed. Known to have been used in this period: going, erased.',
    ]);
  });

  test('JSON has the period, the places and what is left out', async ({ expect }) => {
    const place = { room: 'first', platform: 'test', channel: 'C1', workspace: 'shop' };
    expect(await report('..2027-01-16', '--person', 'lee park', '--person', 'U404')).toMatchObject({
      version: 1,
      period: { last: '2027-01-16' },
      records: [{ ...place, detail: 'one', by: lee }],
      leftOut: { unreadable: [{ room: 'damaged' }], removed: { count: 2, rooms: ['going', 'erased'] } },
    });
  });

  test('CSV keeps a name, an id and a command as text', async ({ expect }) => {
    const { stdout, stderr } = await audit('--room', 'second', '--person', SAM.id, '--format', 'csv');
    const [header, ...rows] = stdout.split('\r\n');
    expect(header).toMatch(/^\ufeff"at",.*"byId","byName",.*"detail","note","url"$/);
    expect(rows).toEqual([expect.stringMatching(/"U1","Dana","'123456789012345678","'=cmd.*"'-two\n.*again",,$/), '']);
    expect(stderr).toBe('');
  });

  test.for([
    [['2026'], 0, /There are no records in .*2026-01-01 to 2026-12-31/],
    [['--room', 'erased'], 0, /1 room that `retention` has removed.*: erased/],
    [['--room', 'nope'], 1, /^There is no room "nope"/],
    [['soon'], 1, /^"soon" is not a period/],
  ])('%j prints no record and says why', async ([args, code, why], { expect }) => {
    expect(await audit(...args)).toMatchObject({ code, stdout: '', stderr: expect.stringMatching(why) });
  });

  test('makes no home folder, and reads one of format 1', async ({ expect }) => {
    const old = new Machine();
    expect([(await old.run(['audit'])).code, existsSync(old.home)]).toEqual([0, false]);
    cpSync(join(import.meta.dirname, '../../fixtures/home-1'), old.home, { recursive: true });
    expect((await old.run(['audit'])).stdout).toMatch(
      /gate +open +Dana \(U0DANA001\) +- +go on after step plan of flow bake/,
    );
  });
});
