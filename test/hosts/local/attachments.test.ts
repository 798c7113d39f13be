import { symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { describe, test } from 'vitest';
import { bench } from '../test-host.ts';

async function attach(host, content: string | Buffer, room = 'r1') {
  const { path } = await host.files.save(room, 'shot.png', Readable.from([Buffer.from(content)]));
  return { path, mediaType: 'image/png' };
}

describe.concurrent('attachments', () => {
  test.for([
    ['claude', true],
    ['codex', true],
    ['gemini', true],
    ['acp', false],
    ['exec', false],
  ] as const)('%s is shown an image: %s, or else says it is blind', async ([type, sees], context) => {
    const { host, fakes, start } = await bench(context, type);
    const turn = start('Seen.', { images: [await attach(host, 'pixels')] });
    context.expect((await turn.result()).text).toBe('Seen.');
    context.expect(fakes.prompts('ada')[0].images).toEqual(sees ? [btoa('pixels')] : []);
    context.expect(turn.all('blind')).toHaveLength(sees ? 0 : 1);
  });

  test("an image that is too large, gone or another room's is left out, and the turn says so", async (context) => {
    const { host, fakes, start } = await bench(context, 'claude');
    const small = await attach(host, 'small');
    const gone = { ...small, path: `${small.path}.gone` };
    const others = [await attach(host, Buffer.alloc(15_000_001)), gone, await attach(host, 'private', 'r2')];
    const turn = start('Seen.', { images: [small, ...others] });
    await turn.result();
    context.expect(fakes.prompts('ada')[0].images).toEqual([btoa('small')]);
    context.expect(turn.all('blind')).toEqual([{ type: 'blind', fit: 1 }]);
    const many = start('Seen.', { images: Array(11).fill(small) });
    await many.result();
    context.expect(many.all('blind')).toEqual([{ type: 'blind', fit: 10 }]);
  });

  test('an ACP agent that asks may read them, but not write there or read beside them', async (context) => {
    const { host, fakes, options, turn } = await bench(context, 'acp', { agent: { access: 'read-only' } });
    const { path } = await attach(host, 'pixels');
    const [secret, link] = [join(options.home, '.env'), join(dirname(path), 'link')];
    writeFileSync(secret, '');
    symlinkSync(secret, link);
    const around = `${dirname(path)}/../../../.env`;
    await turn([{ read: path }, { edit: path, content: '' }, { read: secret }, { read: link }, { read: around }]);
    context
      .expect(fakes.decisions('ada'))
      .toMatchObject([
        { subject: path, allowed: true },
        ...[path, secret, link, around].map((subject) => ({ subject, allowed: false })),
      ]);
  });
});
