import { expect, test } from 'vitest';
import { startFakeDiscord } from '../support/fake-discord/fake-discord.ts';
import { startFakeEndpoint } from '../support/fake-endpoint.ts';
import { PASSWORD, startFakeProxy } from '../support/fake-proxy.ts';
import { startFakeSlack } from '../support/fake-slack/fake-slack.ts';
import { tempFolder } from '../support/folders.ts';
import { makeCertificate } from '../support/loopback.ts';
import { Machine } from '../support/program.ts';
import { until } from '../support/wait.ts';
import { startSite } from './site.ts';

const apiUrlOf = ({ env }) => env.SLACK_API_URL ?? env.DISCORD_API_URL;

test("the room hears that the host's proxy wants another password while the agent still waits", async (t) => {
  const proxy = await startFakeProxy(t, []);
  const env = { HTTPS_PROXY: proxy.url.replace('pr0xy', 'wr0ng') };
  const site = await startSite(t, { env, keys: { sandbox: { hosts: ['model.test'] } } });
  site.begin('curl -s https://model.test; sleep 600');
  await site.post(/The proxy at 127.* did not accept the user and password\. Set HTTPS_PROXY/);
  expect(JSON.stringify(site.posts()) + site.logs()).not.toContain('wr0ng');
});

test('over TLS, the program reaches both platforms and a model through it, and is itself reached without', async (t) => {
  const tls = makeCertificate(tempFolder());
  const chats = [await startFakeSlack({ tls }), await startFakeDiscord({ tls })];
  const model = await startFakeEndpoint(t);
  const secure = await startFakeProxy(t, chats.map(apiUrlOf), tls);
  const plain = await startFakeProxy(t, [model.url]);
  const machine = new Machine({
    env: { ...chats[0].env, ...chats[1].env, NODE_EXTRA_CA_CERTS: tls.file, HTTP_PROXY: plain.url },
    dotenv: `HTTPS_PROXY=${secure.url}`,
    config: JSON.stringify({
      allow: chats.map(({ people }) => people.dana.id),
      agents: { sage: { type: 'api', model: 'small', base_url: model.url } },
      sandbox: false,
    }),
  });
  const bot = machine.start(['start']);
  t.onTestFinished(async () => {
    await bot.stop();
    await Promise.all(chats.map((chat) => chat.close()));
  });
  await bot.ready();
  for (const chat of chats) {
    model.script(`The password is ${PASSWORD} [DONE]`);
    chat.say(chat.people.dana, chat.channels.main, `${chat.mention()} tell me`);
    const reply = await until(() => chat.messages(chat.channels.main).find(({ name }) => name === 'sage'));
    t.expect(reply.text).toContain('The password is [secret]');
  }
  t.expect((await machine.run(['health'])).code).toBe(0);
  t.expect(await bot.stop()).toBe(0);

  t.expect(plain.asked).toEqual(Array(2).fill(`POST ${model.url}/chat/completions`));
  t.expect(new Set(secure.asked)).toEqual(new Set(chats.map((chat) => `CONNECT ${new URL(apiUrlOf(chat)).host}`)));
  t.expect(bot.output).not.toMatch(/pr0xy/);
  t.expect(chats.flatMap(({ violations }) => violations)).toEqual([]);
});
