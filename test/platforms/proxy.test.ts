import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pino } from 'pino';
import { describe, test } from 'vitest';
import { SetupError } from '../../src/base/errors.ts';
import { createMask } from '../../src/base/secrets/mask.ts';
import { PLATFORM_LOADERS } from '../../src/bot/platforms.ts';
import { init } from '../../src/cli/commands/init/init.ts';
import { loadSetup } from '../../src/config/load.ts';
import { orFailed } from '../../src/platforms/doctor-findings.ts';
import { notice } from '../../src/router/model/views.ts';
import { TestClock } from '../support/clock.ts';
import { installFakeClis } from '../support/fake-clis.ts';
import { PASSWORD, startFakeProxy } from '../support/fake-proxy.ts';
import { tempFolder } from '../support/folders.ts';
import { liveDoctor } from '../support/live-doctor.ts';
import { makeCertificate } from '../support/loopback.ts';
import { Machine } from '../support/program.ts';
import { fastForwardUntil, until } from '../support/wait.ts';
import { PLATFORMS } from '../support/world.ts';

const apiUrlOf = ({ env }) => env.SLACK_API_URL ?? env.DISCORD_API_URL;
const SECRET = /pr0xy|wr0ng/;

describe.for(PLATFORMS)('$platform behind a proxy', ({ platform: name, startFake }) => {
  /** The platform as the bot makes it, with the proxy in the `.env`. It is not yet connected. */
  async function behindProxy(t, dotenv = (proxy) => `http_proxy=${proxy.url}`, tls?) {
    const clock = new TestClock();
    const chat = await startFake({ clock: clock.outside, tls });
    const proxy = await startFakeProxy(t, [apiUrlOf(chat)]);
    const machine = new Machine({ env: chat.env, dotenv: dotenv(proxy) });
    const loader = PLATFORM_LOADERS[name](loadSetup(machine.env));
    const logs = [];
    const platform = await loader.create(clock, pino({ level: 'debug' }, { write: (line) => void logs.push(line) }));
    const got = { messages: [], requests: [] };
    const inbox = {
      message: async (message) => void got.messages.push(message),
      command: async (request) => void got.requests.push(request),
      connected() {},
    };
    t.onTestFinished(async () => {
      await platform.close();
      await until(() => chat.sockets() === 0);
      await chat.close();
      t.expect(chat.violations).toEqual([]);
      t.expect(logs.join('')).not.toMatch(SECRET);
    });
    const place = { platform: name, channel: chat.channels.main };
    return {
      chat,
      proxy,
      machine,
      loader,
      platform,
      got,
      place,
      connect: () => platform.connect(inbox),
      failure: async () => {
        let failure;
        platform.connect(inbox).catch((error) => (failure = error));
        return fastForwardUntil({ clock }, () => failure, 2000);
      },
      hear: (words: string, extra = {}) => {
        chat.say(chat.people.dana, place.channel, words, extra);
        return fastForwardUntil({ clock }, () => got.messages.find((message) => message.text === words));
      },
    };
  }

  test('the socket, posts, private replies and files each way pass it, also after it has cut the socket', async (t) => {
    const { chat, proxy, platform, got, place, connect, hear } = await behindProxy(t);
    await connect();
    const { attachments } = await hear('see', { files: [{ name: 'in.txt', content: 'inbound' }] });
    t.expect(await text(await platform.download(attachments[0], t.signal))).toBe('inbound');
    await platform.post(place, { kind: 'reply', name: 'ada', markdown: 'Hello' }, 'one');
    await platform.upload(place, { fileName: 'out.txt', content: Buffer.from('outbound'), caption: 'A file' }, 'two');
    chat.command(chat.people.dana, place.channel, '/room status');
    await (await until(() => got.requests[0])).respond(notice('For you'));

    t.expect(chat.messages(place.channel).slice(1)).toMatchObject([
      { name: 'ada', text: 'Hello' },
      { files: [{ content: Buffer.from('outbound') }] },
    ]);
    t.expect(chat.privateReplies(chat.people.dana)).toMatchObject([{ text: 'For you' }]);
    const tunnels = () => proxy.asked.filter((line) => line.startsWith('CONNECT')).length;
    t.expect(tunnels(), 'only the socket needs a tunnel').toBe(1);

    for (const round of [2, 3]) {
      proxy.cutTunnels();
      await hear(`round ${round}`);
      t.expect(tunnels()).toBe(round);
    }
    if ('gateway' in chat) t.expect(chat.gateway.state.identified, 'the session was resumed').toBe(1);
  });

  test('a post and a download name a proxy that has gone down, and the post is not given up', async (t) => {
    const { proxy, platform, place, connect, hear } = await behindProxy(t);
    await connect();
    const { attachments } = await hear('see', { files: [{ name: 'in.txt', content: 'inbound' }] });
    proxy.close();
    const message = t.expect.stringMatching(
      /The proxy at 127.* \(http_proxy\) gave no connection.*Check that it is running/,
    );
    await until(() =>
      t
        .expect(platform.post(place, notice('a'), 'one'))
        .rejects.toMatchObject({ kind: 'unclear', message })
        .then(() => true),
    );
    await t.expect(platform.download(attachments[0], t.signal)).rejects.toMatchObject({ message });
  });

  test('NO_PROXY leads past it', async (t) => {
    const { proxy, connect, hear } = await behindProxy(t, ({ url }) => `HTTP_PROXY=${url}\nNO_PROXY=127.0.0.0/8`);
    proxy.mayBypass = true;
    await connect();
    await hear('direct');
    t.expect(proxy.asked).toEqual([]);
    t.expect(proxy.bypassed()).toBeGreaterThan(1);
  });

  test('ALL_PROXY is left to other programs', async (t) => {
    const { proxy, connect, hear } = await behindProxy(t, ({ url }) => `ALL_PROXY=${url.replace('http', 'socks5')}`);
    proxy.mayBypass = true;
    await connect();
    t.expect(await hear('direct')).toMatchObject({ text: 'direct' });
  });

  test('init and doctor ask through it', async (t) => {
    const { proxy, machine, loader } = await behindProxy(t);
    t.expect((await loader.check()).filter(({ status }) => status === 'failed')).toEqual([]);
    const byDoctor = proxy.asked.length;
    const env = { ...machine.env, PATH: `${installFakeClis(tempFolder()).path}:${machine.env.PATH}` };
    const streams = { input: new PassThrough(), output: new PassThrough().resume() };
    await init({ env, program: 'roomful' }, { yes: true, platform: name, workspace: machine.cwd }, streams);
    t.expect(byDoctor).toBeGreaterThan(0);
    t.expect(proxy.asked.length).toBeGreaterThan(byDoctor);
  });

  test('doctor --live passes through it', async (t) => {
    const { chat, run } = await liveDoctor(t, startFake);
    const proxy = await startFakeProxy(t, [apiUrlOf(chat)]);
    const report = await run(undefined, { env: { HTTP_PROXY: proxy.url } });
    t.expect(report.named('ok')).toEqual(t.expect.arrayContaining(['events', 'post', 'file up']));
    t.expect(JSON.stringify(report)).not.toMatch(SECRET);
  });

  const certificate = makeCertificate(tempFolder());
  const asIs = ({ url }) => url;
  test.for([
    { problem: 'has no password', value: ({ origin }) => origin, says: /asks for a password\. Set HTTPS_PROXY to/ },
    { problem: 'has none, without TLS', plain: true, value: ({ origin }) => origin, says: /asks for a password/ },
    {
      problem: 'has a wrong one',
      value: ({ url }) => url.replace('pr0xy', 'wr0ng'),
      says: /did not accept the user and password/,
    },
    {
      problem: 'is refused',
      fault: { status: 403 },
      says: /refused to connect to 127.*403.*allow that host.*NO_PROXY/,
    },
    { problem: 'meets a bad gateway', fault: { status: 502 }, says: /could not reach 127.*502/ },
    { problem: 'is hung up on', fault: 'hang-up' as const, says: /gave no connection.*correct HTTPS_PROXY/ },
    { problem: 'meets an unknown certificate', says: /certificate.*not trusted.*NODE_EXTRA_CA_CERTS/ },
  ])('a bot that $problem says so at the start and in doctor', async ({ value = asIs, plain, fault, says }, t) => {
    const dotenv = (proxy) => `${plain ? 'HTTP' : 'HTTPS'}_PROXY=${value(proxy)}`;
    const { proxy, loader, failure } = await behindProxy(t, dotenv, plain ? undefined : certificate);
    proxy.fault = fault;
    const told = [(await failure()).message, JSON.stringify(await orFailed(name, loader.check()))];
    for (const words of told) t.expect(words).toMatch(says);
    t.expect(told.join()).not.toMatch(SECRET);
    t.expect(createMask([])(told[0]), 'the fix is not taken for a secret').toBe(told[0]);
  });

  test('a proxy that refuses the socket alone is named', async (t) => {
    const { proxy, failure } = await behindProxy(t);
    proxy.fault = { status: 403, tunnels: true };
    t.expect((await failure()).message).toMatch(/The proxy at 127.* refused to connect to 127/);
  });

  test('a value that is no address stops the start for good', async (t) => {
    const { failure } = await behindProxy(t, () => `HTTP_PROXY='http://dana:${PASSWORD}@127.0.0.1:1'`);
    const error = await failure();
    t.expect(error).toBeInstanceOf(SetupError);
    t.expect(error.message).toMatch(/^HTTP_PROXY is not a proxy's address\. Write it as/);
    t.expect(createMask([])(error.message)).toBe(error.message);
  });
});
