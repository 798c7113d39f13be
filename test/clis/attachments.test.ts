import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { ACCESS_LEVELS } from '../../src/router/model/agent.ts';
import { writeFiles } from './support/home.ts';
import { CLIS } from './support/mock-model.ts';
import { seat } from './support/seat.ts';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const AS_IMAGE = { claude: '"type":"image"', codex: '"type":"input_image"', gemini: '"inlineData"' };
const DONE = { text: 'Done.' };

const attach = (host, name: string, content: Buffer, room = 'room') =>
  host.files.save(room, name, Readable.from([content]));

describe.for(CLIS)('%s', (cli) => {
  test.for(ACCESS_LEVELS)('at %s opens a later attachment unasked, and gains nothing else', async (access) => {
    const { host, turn, seen } = await seat(cli, access);
    await turn('Dana: hello', [DONE]);
    const { path } = await attach(host, 'app.log', Buffer.from('the walrus sleeps'));

    expect(await turn('Dana: see the log', [{ read: path }, DONE])).toMatchObject({ outcome: 'Done.', requests: [] });
    expect(seen()).toContain('the walrus sleeps');
    if (access === 'full') return;

    const home = join(path, '../../../..');
    writeFiles(home, { '.env': 'for nobody else' });
    const other = await attach(host, 'app.log', Buffer.from('for nobody else'), 'other');
    const writes = [path, `${path}.new`].map((file) => ({ write: { path: file, content: 'changed\n' } }));
    const reads = [{ read: join(home, '.env') }, { read: other.path }];
    await turn('Dana: go', [...writes, { shell: `touch ${path}.new` }, ...reads, DONE]);
    expect(readdirSync(dirname(path))).toEqual(['app.log']);
    expect(readFileSync(path, 'utf8')).toBe('the walrus sleeps');
    // Codex's sandbox reads whatever the account can, with or without attachments.
    if (cli !== 'codex') expect(seen()).not.toContain('for nobody else');
  });

  test('shows an image to its model, and still takes the text as text', async () => {
    const { host, turn, seen } = await seat(cli, 'read-only');
    const { path, image } = await attach(host, 'shot.png', Buffer.from(PIXEL, 'base64'));

    const result = await turn('/clear', [DONE], { images: [{ path, mediaType: image }] });

    expect(result.outcome).toBe('Done.');
    for (const part of [AS_IMAGE[cli], PIXEL, '/clear']) expect(seen()).toContain(part);
  });
});
