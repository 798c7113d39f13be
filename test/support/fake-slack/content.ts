import { fromMarkdown } from 'mdast-util-from-markdown';
import { z } from 'zod';

const words = (most: number) => z.string().min(1).max(most);
const plainText = (most: number) =>
  z.strictObject({ type: z.literal('plain_text'), text: words(most), emoji: z.boolean().optional() });
const mrkdwn = z.strictObject({ type: z.literal('mrkdwn'), text: words(3000), verbatim: z.boolean().optional() });
const textObject = z.union([plainText(3000), mrkdwn]);
const style = z.partialRecord(z.enum(['bold', 'italic', 'strike', 'code']), z.boolean()).optional();
const inline = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('text'), text: z.string().min(1), style }),
  z.strictObject({ type: z.literal('user'), user_id: z.string().regex(/^[UW][A-Z0-9]+$/) }),
  z.strictObject({ type: z.literal('broadcast'), range: z.enum(['here', 'channel', 'everyone']) }),
]);
const button = z.strictObject({
  type: z.literal('button'),
  action_id: words(255),
  text: plainText(75),
  value: words(2000),
  style: z.enum(['primary', 'danger']).optional(),
});
const richPart = z.strictObject({
  type: z.enum(['rich_text_section', 'rich_text_quote', 'rich_text_preformatted']),
  elements: z.array(inline).min(1),
});
const distinct = (values: unknown[]) => new Set(values).size === values.length;
const block = (type: string, shape) =>
  z.strictObject({ type: z.literal(type), block_id: words(255).optional(), ...shape });

const Blocks = z
  .array(
    z.discriminatedUnion('type', [
      block('markdown', { text: z.string().regex(/\S/) }),
      block('section', { text: textObject }),
      block('context', { elements: z.array(textObject).min(1).max(10) }),
      block('rich_text', { elements: z.array(richPart).min(1) }),
      block('actions', {
        elements: z
          .array(button)
          .min(1)
          .max(25)
          .refine((buttons) => distinct(buttons.map(({ action_id }) => action_id)), 'an action_id is repeated'),
      }),
    ]),
  )
  .max(50)
  .refine((blocks) => distinct(blocks.flatMap(({ block_id }) => block_id ?? [])), 'a block_id is repeated');

/** The error that Slack gives for this content, and why. */
export function checkContent({ text = '', blocks = [] }): [code: string, why: string] | undefined {
  const { error } = Blocks.safeParse(blocks);
  if (error) return ['invalid_blocks', z.prettifyError(error)];
  if (text.trim() === '' && blocks.length === 0) return ['no_text', 'the message is empty'];
  if (text.length > 4000) return ['msg_too_long', 'a text of over 4,000 characters is split or refused'];
  const markdown = blocks.filter(({ type }) => type === 'markdown').map((item) => item.text);
  if (markdown.join('').length > 12_000) return ['msg_blocks_too_long', 'over 12,000 characters of Markdown'];
  if (JSON.stringify(blocks).length > 13_000) return ['msg_blocks_too_long', 'over 13,000 characters of blocks'];
  if (!`${text}${markdown.join('')}`.isWellFormed()) return ['invalid_arguments', 'a character is cut in half'];
  return undefined;
}

const TAG = /<(?:@([UW][A-Z0-9]+)|!(here|channel|everyone|group|subteam\^\w+))(?:\|[^>]*)?>/gi;
const BARE = /(?<![a-z\d])@(here|channel|everyone|group)(?![a-z\d])/gi;

/** Reads a message as Slack might at its worst: mentions work inside code, and HTML in Markdown vanishes. */
export function readContent(
  { text = '', blocks = [], link_names = false, parse = 'none' },
  nameOf: (id: string) => string,
) {
  const pings = new Set<string>();
  const code: string[] = [];
  const images: string[] = [];
  const scan = (source: string, bare: boolean) => {
    for (const [, user, group] of source.matchAll(TAG)) pings.add(user ?? `@${group}`);
    if (bare) for (const [word] of source.matchAll(BARE)) pings.add(word);
  };
  const showMrkdwn = (source: string) =>
    source
      .replace(/<([^<>|]*)(?:\|([^<>]*))?>/g, (_, target, label) =>
        target[0] === '@' ? `@${nameOf(target.slice(1))}` : (label ?? target),
      )
      .replaceAll('&lt;', '<')
      .replaceAll('&gt;', '>')
      .replaceAll('&amp;', '&');

  const showMarkdown = (node): string => {
    if (node.type === 'code') code.push(node.value);
    if (node.type === 'image' || node.type === 'imageReference') images.push(node.url ?? node.identifier);
    if (node.type === 'html') return '';
    if (node.type === 'break') return '\n';
    const stacked = ['root', 'list', 'listItem', 'blockquote'].includes(node.type);
    return node.value ?? (node.children ?? []).map(showMarkdown).join(stacked ? '\n' : '');
  };
  const show = (item): string => {
    switch (item.type) {
      case 'markdown': {
        const shown = showMarkdown(fromMarkdown(item.text));
        scan(`${item.text}\n${shown}`, true);
        return shown;
      }
      case 'mrkdwn':
        scan(item.text, !item.verbatim);
        return showMrkdwn(item.text);
      case 'user':
        pings.add(item.user_id);
        return `@${nameOf(item.user_id)}`;
      case 'broadcast':
        pings.add(`@${item.range}`);
        return `@${item.range}`;
      case 'section':
        return show(item.text);
      case 'context':
        return item.elements.map(show).join(' ');
      case 'rich_text':
        return item.elements.map(show).join('\n');
      case 'actions':
        return '';
      default: {
        const shown = item.text ?? item.elements.map(show).join('');
        if (item.type === 'rich_text_preformatted') code.push(shown);
        return shown;
      }
    }
  };

  scan(text, Boolean(link_names) || parse !== 'none');
  const shown = blocks.length > 0 ? blocks.map(show).filter(Boolean).join('\n') : showMrkdwn(text);
  return { text: shown.replaceAll('\u200B', ''), code, images, pings: [...pings] };
}

/** What Slack makes of typed text: it escapes it and links addresses, but keeps mentions picked from its menu. */
export function encodeTyped(typed: string) {
  return typed.replace(/<@U[A-Z0-9]+>|https?:\/\/[^\s<>`]*[^\s<>`.,)]|[&<>]/g, (found) => {
    if (found.startsWith('<@')) return found;
    const escaped = found.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
    return found.startsWith('http') ? `<${escaped}>` : escaped;
  });
}
