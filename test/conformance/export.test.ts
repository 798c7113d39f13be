import { describe, test } from 'vitest';
import { until } from '../support/wait.ts';
import { PLATFORMS, startWorld } from '../support/world.ts';

describe.concurrent.each(PLATFORMS)('export on $platform', ({ startFake }) => {
  test('a room is exported in each format, open or ended, by command or button, with no secret in it', async (t) => {
    const world = await startWorld(t, { startFake, config: { agents: { claude: {} } } });
    const [token] = Object.values(world.chat.env);
    const file = async (n: number) => {
      const { name, content } = await until(() => world.posts().flatMap(({ files }) => files)[n]);
      t.expect(content.toString()).not.toContain(token);
      return { format: name.split('.').at(-1), text: content.toString() };
    };
    world.clis.script('claude', `<script>alert(1)</script> ${token}`);
    world.command('/room start why?');
    await world.post('Your turn');

    world.command('/room export json');
    t.expect(JSON.parse((await file(0)).text)).toMatchObject({
      open: true,
      workspace: 'shop',
      messages: [
        { name: 'Dana', text: 'why?' },
        { name: 'claude', turn: 1 },
      ],
      turns: [{ n: 1, ms: t.expect.any(Number), usage: { input: 200, cached: 800, output: 10, usd: 0.01 } }],
    });
    world.command('/end');
    await world.post('Ended by Dana');
    await world.restart();
    await world.click('Transcript');
    t.expect(await file(1)).toMatchObject({
      format: 'md',
      text: t.expect.stringMatching(/ s · 1k tokens .* · \$0\.01/),
    });
    world.command('/room export html');
    t.expect(await file(2)).toMatchObject({ format: 'html', text: t.expect.stringContaining('&lt;script&gt;') });
    t.expect(await world.status()).toContain('No room is open');
  });
});
