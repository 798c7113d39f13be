import { describe, test } from 'vitest';
import { apiOf } from '../support/control-api.ts';
import { startFakeDiscord } from '../support/fake-discord/fake-discord.ts';
import { startFakeSlack } from '../support/fake-slack/fake-slack.ts';
import { until } from '../support/wait.ts';
import { FORGES, startForgeWorld } from './support/forges.ts';

const OPEN = 'Open pull request';
const CREATE = /^POST \S+\/pulls$/;
const CHATS = {
  github: { startFake: startFakeSlack, link: /\(https:\/\/acme\.slack\.com\/archives\/C\w+\/p\d+\)$/ },
  gitea: { startFake: startFakeDiscord, link: /\(https:\/\/discord\.com\/channels(?:\/\d+){2,3}\)$/ },
};

describe.each(FORGES)('on %s', (type) => {
  test('failures at each step lose nothing, and leave one commit, one push and one pull request', async (t) => {
    const { startFake, link } = CHATS[type];
    const { world, forge } = await startForgeWorld(t, type, {
      startFake,
      access: 'full',
      workspace: { check: 'echo private output' },
    });
    const { client } = apiOf(world);
    const room = async () => (await client.rooms())[0];
    /** Clicks once the question is back, and waits for what is posted about it. */
    async function press(label: string, outcome: RegExp) {
      await until(async () => (await room())?.status === 'attention');
      world.refillBursts();
      await until(() => world.posts().at(-1).buttons.includes(label));
      await world.click(label);
      return world.post(outcome);
    }
    function job(file: string) {
      world.clis.script('claude', [{ edit: file, content: 'a\n' }, 'A private reply. [DONE]']);
      world.mention('claude: a private request');
    }

    // With the rest, it is longer than a message of either platform.
    const summary = `${'A line of the summary.\n'.repeat(120)}Thanks @sam, with ${forge.token}`;
    const text = `<commit-message>Add a</commit-message><pull-request-title>Add a file</pull-request-title>`;
    world.clis.scriptDescribing('claude', `${text}<pull-request-summary>${summary}</pull-request-summary>`);
    job('a.txt');
    // No `base` is set, so the forge has named it.
    await world.post('to be merged into main');
    await until(() => world.posts().at(-1).buttons.includes(OPEN));
    const shown = world.posts().flatMap(({ text, files }) => [text, ...files.map(({ content }) => String(content))]);
    t.expect(shown.join('\n').match(/A line of the summary\./g)).toHaveLength(120);
    let mend = forge.refuse(/git-receive-pack/, { status: 503 });
    await press(OPEN, /The work is committed as \w{7}\. Roomful has no pull request/);
    mend();
    mend = forge.refuse(CREATE, { status: 401 });
    await press(OPEN, /The work is pushed to roomful\/\w+ on origin[^]*does not accept the token/);
    mend();

    // A short rate limit is waited out, and the next try's answer is lost in a restart.
    mend = forge.rateLimit(1);
    const creating = forge.hold(CREATE);
    world.refillBursts();
    await until(() => world.posts().at(-1).buttons.includes(OPEN));
    await world.click(OPEN);
    await until(() => forge.requests.some(({ status }) => status === 429));
    mend();
    await creating.reached();
    await world.restart();
    world.refillBursts();
    const posted = await world.post(/#1 is open: /);

    const [pull, ...others] = await forge.pulls();
    t.expect(others).toEqual([]);
    t.expect(posted.text).toBe(`#1 is open: ${pull.url}`);
    t.expect(forge.pushes).toHaveLength(1);
    t.expect(forge.git('rev-list', `main..${pull.branch}`)).toBe(pull.commit);
    t.expect(pull.body).toMatch(/\n\nThe check passed\.\n\nAsked for by Dana\. Written by claude in Roomful\./);
    t.expect(pull.title).toBe('Add a file');
    t.expect(pull.body).toContain('Thanks @\u200Bsam, with [redacted]');
    t.expect(pull.body).toMatch(link);
    t.expect(world.clis.describingPrompts('claude')).toHaveLength(1);
    t.expect(`${pull.title}\n${pull.body}`).not.toContain('private');
    t.expect((await room()).pullRequest).toMatchObject({ number: 1, url: pull.url, state: 'open', base: 'main' });

    job('b.txt');
    await world.post('which updates #1');
    await forge.close(1);
    // Whether the poll or the push finds it first, the closed pull request gets nothing.
    const stale = world.posts().findLast(({ buttons }) => buttons.includes('Push'));
    if (stale) world.chat.click(world.dana, stale, 'Push');
    world.refillBursts();
    await world.post('#1 was closed, so this is a new pull request');
    t.expect(forge.tip(pull.branch)).toBe(pull.commit);
  });
});
