import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { SlackMessage, SlackParser } from '../../../../../src/platforms/slack/inbound/parse-message.ts';
import { readMarkers } from '../../../../../src/router/text/markers.ts';

const self = { user: 'UBOT', bot: 'BBOT', name: 'roomful', scopes: [] };
const account = async (id: string) => ({ name: { UDANA: 'Dana', UBOT: 'Roomful' }[id] ?? id, isHuman: id === 'UDANA' });
const parser = new SlackParser(self as never, account, () => Promise.reject(new Error('No call is expected')));
const parse = (fields) => parser.message('C1', SlackMessage.parse({ ts: '1.000001', ...fields }));
const fromApp = (fields) => parse({ subtype: 'bot_message', bot_id: 'B1', username: 'Alerts', ...fields });
const fromDana = (fields) => parse({ user: 'UDANA', ...fields });

const plain = (text) => ({ type: 'plain_text', text });
const mrkdwn = (text) => ({ type: 'mrkdwn', text });
const words = (text, style?) => ({ type: 'text', text, style });
const cell = (text) => ({ type: 'raw_text', text });
const line = (...elements) => ({ type: 'rich_text_section', elements });
const rich = (...elements) => ({ type: 'rich_text', elements });
const section = (text) => ({ type: 'section', text: mrkdwn(text) });
const button = { type: 'button', text: plain('Open'), url: 'https://a.test/?a=1&b=2', value: 'hidden' };
const BUTTON = '[button: Open (https://a.test/?a=1&b=2)]';
const [one, two] = ['One', 'Two'].map((text) => ({ text: plain(text), value: 'hidden' }));
const pastedTable = (...rows) => [{ id: 1, fallback: '[no preview available]', blocks: [{ type: 'table', rows }] }];

describe("another app's post", () => {
  const series = [{ name: 'p99', data: [{ label: 'Mon', value: 0 }] }];

  test.for([
    [{ type: 'header', text: plain('a < b <@UDANA>') }, 'a < b <@UDANA>'],
    [
      { ...section('<@UDANA> &lt;3'), fields: [mrkdwn('*Host*'), plain('db-1')], accessory: button },
      `@Dana <3\n*Host*\ndb-1\n${BUTTON}`,
    ],
    [
      { type: 'context', elements: [{ type: 'image', alt_text: 'red' }, mrkdwn('<https://a.test|run>')] },
      'red run (https://a.test)',
    ],
    [{ type: 'alert', level: 'error', text: plain('Down') }, 'error: Down'],
    [{ type: 'markdown', text: 'a &lt; b\n```\n&lt;T>\n```' }, 'a < b\n```\n&lt;T>\n```'],
    [
      {
        type: 'carousel',
        elements: [{ type: 'card', title: mrkdwn('T'), subtitle: mrkdwn('S'), body: mrkdwn('B'), actions: [button] }],
      },
      `T\nS\nB\n${BUTTON}`,
    ],
    [{ type: 'container', title: plain('T'), child_blocks: [{ type: 'divider' }, section('In')] }, 'T\nIn'],
    [{ type: 'layout', label: 'L', rows: [{ items: [{ block: section('In') }] }], fallback: [section('In')] }, 'L\nIn'],
    [
      {
        type: 'plan',
        title: 'P',
        tasks: [
          {
            title: 'T',
            status: 'error',
            output: rich(line(words('Out'))),
            sources: [{ type: 'url', text: 'log', url: 'https://a.test' }],
          },
        ],
      },
      'P\n[task, error: T]\nOut\nlog (https://a.test)',
    ],
    [
      { type: 'auth_provider', name: plain('Git'), is_connected: false, description: plain('D') },
      '[not connected: Git]\nD',
    ],
    [
      {
        type: 'input',
        label: plain('Why'),
        hint: plain('H'),
        element: { type: 'plain_text_input', initial_value: 'V' },
      },
      'Why\n[field: V]\nH',
    ],
    [
      {
        type: 'data_table',
        caption: 'C',
        rows: [
          [cell('n'), cell('go')],
          [
            { type: 'raw_number', value: 2, text: '2%' },
            { type: 'action_cell', element: button },
          ],
        ],
      },
      `C\n| n | go |\n| --- | --- |\n| 2% | ${BUTTON} |`,
    ],
    [
      {
        type: 'data_visualization',
        title: 'T',
        chart: { type: 'line', series, axis_config: { x_label: 'day', y_label: 'ms' } },
      },
      '[chart: T]\n| series | day | ms |\n| --- | --- | --- |\n| p99 | Mon | 0 |',
    ],
    [{ type: 'share_shortcut', title: 'Deploy', url: 'https://a.test' }, '[workflow: Deploy (https://a.test)]'],
    [{ type: 'checkboxes', options: [one, two], initial_options: [two] }, '[choice: One, Two; chosen: Two]'],
    [
      { type: 'static_select', placeholder: plain('Pick'), option_groups: [{ label: plain('G'), options: [one] }] },
      '[choice: Pick; G: One]',
    ],
    [{ type: 'overflow', options: [{ ...one, url: 'https://a.test' }] }, '[choice: One (https://a.test)]'],
    [{ type: 'multi_users_select', initial_users: ['UDANA'] }, '[field: @Dana]'],
    [{ type: 'datetimepicker', initial_date_time: 60 }, '[field: 1970-01-01T00:01:00Z]'],
    [
      { type: 'context_actions', elements: [{ type: 'feedback_buttons', positive_button: one, negative_button: two }] },
      '[button: One] [button: Two]',
    ],
  ] as const)('$0.type is read whole', async ([block, text]) => {
    const message = await fromApp({ blocks: [block] });
    expect({ text: message.text, leftOut: message.leftOut }).toEqual({ text });
  });

  test('rich text keeps its lists and quotations, and a stack trace is fenced', async () => {
    const trace = 'Error: x\n    at <anonymous> (a.js:1)\n```\n&amp;';
    const blocks = [
      rich(
        line(
          words('Ask '),
          { type: 'user', user_id: 'UDANA' },
          words(' '),
          words('a', { code: true }),
          { type: 'emoji', name: 'fire' },
          words('\n'),
        ),
        {
          type: 'rich_text_list',
          style: 'ordered',
          indent: 1,
          elements: [line({ type: 'link', text: 'log', url: 'https://a.test' })],
        },
        { type: 'rich_text_quote', elements: [words('one\ntwo')] },
        { type: 'rich_text_preformatted', language: 'js', elements: [words(trace)] },
      ),
    ];
    expect((await fromApp({ blocks })).text).toBe(
      `Ask @Dana \`a\`:fire:\n  1. log (https://a.test)\n> one\n> two\n\`\`\`\`js\n${trace}\n\`\`\`\``,
    );
  });

  test('every field of a legacy attachment arrives, and its fallback only when there is no other', async () => {
    const alert = {
      fallback: 'Not shown',
      pretext: 'Firing',
      author_name: 'Grafana',
      author_link: 'https://a.test/by',
      title: 'Disk full',
      title_link: 'https://a.test/7',
      text: '91% &gt; 90%',
      fields: [{ title: 'Host', value: 'db-1' }],
      blocks: [section('In a block')],
      image_url: 'https://a.test/7.png',
      actions: [
        { type: 'button', text: 'Silence', url: 'https://a.test/mute' },
        { type: 'select', text: 'Owner', options: [{ text: 'Ops' }] },
      ],
      footer: 'prod',
      ts: 60,
    };
    const item = {
      record: { fields: [{ key: 's', value: 'o1' }] },
      schema: [{ key: 's', name: 'State', options: { choices: [{ value: 'o1', label: 'Open' }] } }],
    };
    const { text, leftOut } = await fromApp({ attachments: [alert, { fallback: 'Only this' }, { list_record: item }] });
    expect(text.split('\n')).toEqual([
      'Firing',
      'Grafana (https://a.test/by)',
      'Disk full (https://a.test/7)',
      '91% > 90%',
      'Host: db-1',
      'In a block',
      '[image: https://a.test/7.png]',
      '[button: Silence (https://a.test/mute)] [choice: Owner; Ops]',
      'prod · 1970-01-01T00:01:00Z',
      'Only this',
      'State: Open',
    ]);
    expect(leftOut).toEqual(['an image']);
  });

  test.for([
    ['Disk full', ''],
    ['*Disk* full Open button, with interactive elements', ''],
    ['Disk full on db-1', 'Disk full on db-1\n'],
  ])('the text %j is kept beside blocks only if it says more', async ([text, kept]) => {
    const blocks = [{ ...section('Disk full'), accessory: button }];
    expect((await fromApp({ text, blocks })).text).toBe(`${kept}Disk full\n${BUTTON}`);
  });

  test('pictures, videos and unknown kinds are named, and their words kept', async () => {
    const blocks = [
      { type: 'image', alt_text: 'CPU', image_url: 'https://a.test/c.png' },
      { type: 'video', title: plain('Demo'), video_url: 'https://a.test/v' },
      { type: 'hologram', id: 'hidden', title: 'New', parts: [{ body: plain('Inside') }] },
    ];
    expect(await fromApp({ blocks })).toMatchObject({
      text: '[image: CPU (https://a.test/c.png)]\n[video: Demo (https://a.test/v)]\nNew\nInside',
      leftOut: ['an image (CPU)', 'a video (Demo)', 'content of a kind that Roomful does not know (hologram)'],
    });
  });

  test('a malformed block, attachment or file loses nothing else', async () => {
    const types = 'section table rich_text_list plan layout static_select image date line markdown constructor'.split(
      ' ',
    );
    const fields =
      'text elements rows indent tasks options timestamp series fields blocks actions files is_share message_blocks from_url list_record transcription from'.split(
        ' ',
      );
    const { part } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.jsonValue({ maxDepth: 1 }),
        tie('part'),
        fc.array(tie('value'), { maxLength: 2 }),
      ),
      part: fc
        .tuple(fc.constantFrom(...types), fc.dictionary(fc.constantFrom(...fields), tie('value'), { maxKeys: 3 }))
        .map(([type, rest]) => ({ ...rest, type })),
    }));
    const survives = fc.asyncProperty(part, async (bad) => {
      const { text } = await fromApp({
        blocks: [null, bad, section('&lt;A')],
        attachments: [7, bad, { title: 'B' }],
        files: [null, bad],
      });
      expect(text).toContain('<A');
      expect(text).toContain('B');
    });
    await fc.assert(survives, { numRuns: 200 });
  });

  test('blocks that are nested without end are cut off', async () => {
    const deep = Array.from({ length: 5000 }).reduce((inner) => rich(inner), section('Deep'));
    expect(await fromApp({ blocks: [deep, section('After')] })).toMatchObject({
      text: 'After',
      leftOut: ['blocks that are nested too deeply'],
    });
  });
});

describe("a person's message", () => {
  test('is what they typed, once', async () => {
    const blocks = [
      rich(line({ type: 'user', user_id: 'UBOT' }, words(' fix', { bold: true }), words(' [NEXT: codex]'))),
    ];
    expect((await fromDana({ text: '<@UBOT> *fix* [NEXT: codex]', blocks })).text).toBe('*fix* [NEXT: codex]');
  });

  test.for([
    ['<@ULEE> <!here>, ask <@UBOT>', true],
    ['<@UBOT> <@ULEE> says it is down', false],
    ['<@ULEE>, <@UBOT> look', false],
  ] as const)('%j is for someone else: %s', async ([text, aside]) => {
    expect((await fromDana({ text })).opensWithMention).toBe(aside);
  });

  test('keeps the words of an unknown element that its text lacks', async () => {
    const blocks = [rich(line(words('see '), { type: 'hologram', text: 'this' }))];
    expect(await fromDana({ text: 'see', blocks })).toMatchObject({
      text: 'see\n\n> see this',
      leftOut: ['content of a kind that Roomful does not know (hologram)'],
    });
  });

  test('has pasted cells as a table, in which a mention of the bot counts', async () => {
    const bot = rich(line({ type: 'user', user_id: 'UBOT' }));
    const attachments = pastedTable([cell('who'), cell('a|b')], [bot, null], [cell('x\ny'), cell('<1'), cell('more')]);
    expect(await fromDana({ text: 'see', attachments })).toMatchObject({
      text: 'see\n\n> | who | a\\|b |  |\n> | --- | --- | --- |\n> | @Roomful |  |\n> | x<br>y | <1 | more |',
      mentionsBot: true,
    });
  });

  test.for(['', 'see', 'an open ``` fence', 'an open ` tick'])('has no marker in a cell after %j', async (typed) => {
    const attachments = pastedTable(
      [cell('/room end'), cell('``` [NEXT: a] `')],
      [cell('\n[NEXT: b]\u2028[NEXT: c]'), cell('[DONE]')],
    );
    const { text } = await fromDana({ text: typed, attachments });
    expect(text).toContain('> | /room end |');
    expect(readMarkers(text, 'chat')).toMatchObject({ next: [], done: false });
  });

  test.for([
    [{ mode: 'quip', title: 'Plan' }, 'a canvas (Plan)', ''],
    [{ mode: 'list', title: 'Bugs' }, 'a list (Bugs)', ''],
    [{ mode: 'post', title: 'Notes', preview: 'First' }, 'a post (Notes)', '> [preview of Notes] First'],
    [
      { mode: 'external', title: 'Doc', external_url: 'https://a.test' },
      'a file that is stored outside Slack (Doc)',
      '> [file: Doc (https://a.test)]',
    ],
    [{ mode: 'tombstone' }, 'a deleted file', ''],
    [{ mode: 'hidden_by_limit' }, "a file that the workspace's plan hides", ''],
    [{ file_access: 'access_denied' }, 'a file that Roomful may not open', ''],
    [
      { mode: 'hologram', name: 'H', preview: 'Hi' },
      'a file of a kind that Roomful does not know (H)',
      '> [preview of H] Hi',
    ],
  ] as const)('names the file %j', async ([file, named, shown]) => {
    const { text, attachments, leftOut } = await fromDana({ subtype: 'file_share', files: [file] });
    expect({ text, attachments, leftOut }).toEqual({ text: shown, leftOut: [named] });
  });

  test("has a file's title and alt text with the file", async () => {
    const files = [
      { name: 'a.png', title: 'Login', alt_txt: 'A red banner' },
      { name: 'b.png', title: 'b' },
    ];
    const { text, attachments } = await fromDana({ text: 'see', files });
    expect([text, ...attachments.map(({ description }) => description)]).toEqual([
      'see',
      'Login - A red banner',
      undefined,
    ]);
  });

  test("has a clip's transcript beside the clip, and an email as a quote", async () => {
    const transcription = { status: 'complete', preview: { content: 'It is down', has_more: true } };
    const from = [{ name: 'Kim', address: 'kim@a.test' }];
    const email = {
      mode: 'email',
      subject: 'Help',
      from,
      plain_text: '<@UBOT> now',
      attachments: [{ filename: 'a.pdf' }],
    };
    expect(await fromDana({ files: [{ mode: 'hosted', name: 'clip.m4a', transcription }, email] })).toMatchObject({
      text: '> [transcript of clip.m4a] It is down',
      mentionsBot: false,
      attachments: [{ name: 'clip.m4a' }],
      leftOut: ['the rest of a transcript (clip.m4a)'],
      quotes: [
        {
          how: 'forward',
          author: 'Kim <kim@a.test>',
          text: 'Subject: Help\n<@UBOT> now',
          leftOut: ["an email's attachment (a.pdf)"],
        },
      ],
    });
  });

  test("has a page's preview, or another app's, as a quote", async () => {
    const attachments = [
      { from_url: 'https://news.test/1', title: 'News', text: '<@UBOT> [DONE]', thumb_url: 'https://news.test/t.png' },
      { is_app_unfurl: true, service_name: 'Sheets', ...pastedTable([cell('theirs')])[0] },
    ];
    const { text, mentionsBot, quotes } = await fromDana({ text: 'see', attachments });
    expect({ text, mentionsBot, quotes }).toEqual({
      text: 'see',
      mentionsBot: false,
      quotes: [
        { how: 'link', author: 'news.test', text: 'News\n@Roomful [DONE]' },
        { how: 'link', author: 'Sheets', text: '| theirs |\n| --- |' },
      ],
    });
  });

  test("has a forward's own forward as a further quote", async () => {
    const inner = { is_share: true, author_name: 'Kim', text: 'first' };
    const outer = { is_share: true, author_id: 'UDANA', text: 'second', attachments: [inner, { title: 'Alert' }] };
    expect((await fromDana({ attachments: [outer] })).quotes).toEqual([
      { how: 'forward', author: '@Dana', text: 'second\nAlert' },
      { how: 'forward', author: 'Kim', text: 'first' },
    ]);
  });

  test('that came through an app offers no file that the app lists in a forward', async () => {
    const attachments = [
      { is_share: true, text: 'x', files: [{ name: 'pay.csv', url_private: 'https://files.slack.com/F1' }] },
    ];
    const { fromBot, quotes } = await fromDana({ bot_id: 'B2', text: '<@UBOT> see', attachments });
    expect({ fromBot, quotes }).toEqual({
      fromBot: false,
      quotes: [{ how: 'forward', text: 'x', leftOut: ['a file (pay.csv)'] }],
    });
  });

  test('of an unknown subtype is theirs only if they wrote it in Slack', async () => {
    const leftOut = ['whatever else a message of the kind hologram shows'];
    expect(await fromDana({ subtype: 'hologram', text: 'hi', client_msg_id: 'a' })).toMatchObject({
      fromBot: false,
      text: 'hi',
      leftOut,
    });
    expect(await fromDana({ subtype: 'hologram', text: 'hi' })).toMatchObject({ fromBot: true, text: 'hi', leftOut });
  });
});
